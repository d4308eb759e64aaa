# Each of these tests is one run of `scenarios`, and so has a process to itself.
scenarios = executable('scenarios', 'environment.cpp', 'lifetime.cpp', 'main.cpp', 'races.cpp',
  include_directories: '..',
  dependencies: [filch_dep, dependency('dl')])

# GCC's unique symbols would keep a plug-in from being unloaded at all.
plugin_code = static_library('plugin_code', 'plugin.cpp',
  cpp_args: cxx.get_supported_arguments('-fno-gnu-unique'),
  gnu_symbol_visibility: 'hidden',
  dependencies: filch_dep.partial_dependency(includes: true),
  pic: true)
plugins = []
foreach name : ['first_plugin', 'second_plugin']
  plugins += shared_module(name, link_whole: plugin_code, dependencies: filch_dep)
endforeach

sanitizer = get_option('b_sanitize')
runs = [
  ['first-use-in-static-destructor'],
  ['use-in-static-destructor'],
  ['signals-during-waits'],
  ['stop-and-continue'],
  ['low-thread-limit'],
  ['one-cpu'],
  ['FILCH_THREADS'],
  ['configure_common'],
]
if sanitizer == 'none'
  # The sanitizers' runtimes do not survive a fork() among threads, and multiply memory.
  runs += [['fork-while-busy'], ['pending-forks', '1000000', '80'], ['pending-forks', '10000000', '80']]
endif
foreach pool : ['0', '1', '2', '3']
  runs += [['exit-from-task', pool], ['race', pool, 'locked']]
  if sanitizer == 'thread'
    test('race-@0@-unlocked'.format(pool), find_program('sh'),
      args: ['-c', '"$0" race "$1" unlocked 2>&1 | grep "SUMMARY: ThreadSanitizer: data race .*scenario"', scenarios, pool],
      suite: 'process',
      timeout: 120)
  endif
endforeach
foreach run : runs
  test('-'.join(run), scenarios, args: run, suite: 'process', timeout: 120)
endforeach

# A default_library of 'static' gives each plug-in a filch of its own.
if get_option('default_library') == 'shared'
  foreach name : ['dlclose', 'two-libraries']
    test(name, scenarios, args: [name, plugins], suite: 'process', timeout: 120)
  endforeach
endif
