# The machine is a sanitizer's runtime itself, so it cannot be built with another.
if get_option('b_sanitize') != 'none' or not cxx.has_header('relacy/relacy.hpp', required: get_option('tests'))
  subdir_done()
endif

# It switches libstdc++'s exception state between its threads.
if cxx.get_define('_LIBCPP_VERSION', prefix: '#include <version>') != ''
  subdir_done()
endif

# Each module as shipped, in one unit with its checks, less the sorts and what has a stand-in.
# The checks reach into a deque to set it up, which would otherwise take thousands of steps.
modelled = []
foreach module, checks : {
  'runtime': files('future_checks.cpp', 'parking_checks.cpp', 'unordered_queue.cpp'),
  'stealing': files('algorithm_checks.cpp', 'deque_checks.cpp', 'fork_join_checks.cpp', 'places_checks.cpp'),
  'scheduler': files('thread_pool_checks.cpp'),
  'delayed': files('timer_checks.cpp'),
}
  shipped = run_command('find', '../..' / module, '-name', '*.cpp', '!', '-path', '*/sort/*',
    '!', '-path', '*/observe/*', '!', '-name', 'sync.cpp', '!', '-name', 'unordered_queue.cpp', check: true).stdout().split()
  modelled += static_library('modelled_' + module, files(shipped), checks,
    include_directories: ['seam', module_includes],
    cpp_args: ['-fsanitize=thread', '-fno-access-control', cxx.get_supported_arguments('-Wno-subobject-linkage')],
    override_options: ['optimization=1', 'unity=on', 'unity_size=100'])
endforeach

wrapped = []
foreach call : ['create', 'detach', 'getattr_np', 'join', 'self', 'setname_np', 'sigmask']
  wrapped += '-Wl,--wrap=pthread_' + call
endforeach

# Relacy defines operator new too, and jumps between stacks in a way that a fortified longjmp refuses.
test('model',
  executable('model_tests', 'main.cpp', 'machine/hooks.cpp', 'machine/machine.cpp',
    include_directories: 'seam',
    cpp_args: '-U_FORTIFY_SOURCE',
    link_whole: modelled,
    link_args: wrapped,
    override_options: ['optimization=2', 'unity=off']),
  timeout: 600)
