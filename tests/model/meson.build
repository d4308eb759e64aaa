# The machine is a sanitizer's runtime itself, so it cannot be built with another.
if get_option('b_sanitize') != 'none' or not cxx.has_header('relacy/relacy.hpp', required: get_option('tests'))
  subdir_done()
endif

model_sources = files(
  'deque_checks.cpp',
  'fork_join_checks.cpp',
  'future_checks.cpp',
  'parking_checks.cpp',
  'places_checks.cpp',
  'unordered_queue.cpp',
)
# As shipped, but for os/sync.cpp and unordered_queue.cpp.
foreach module, names : {
  'runtime': ['continuation', 'errors', 'executor', 'executor_front', 'future_state', 'ledger', 'options',
    'os/cores', 'os/machine', 'os/thread', 'pool_core', 'task', 'thread_set', 'waiter'],
  'stealing': ['bell', 'common_pool', 'deque', 'fork_join_core', 'fork_join_pool', 'outcome', 'places', 'roster',
    'seat', 'task_group', 'thief', 'waiting', 'work_loop', 'worker'],
}
  foreach name : names
    model_sources += files('../..' / module / name + '.cpp')
  endforeach
endforeach

# The checks reach into a deque to set it up, which would otherwise take thousands of steps.
modelled = static_library('modelled', model_sources,
  include_directories: ['seam', module_includes],
  implicit_include_directories: true,
  cpp_args: ['-fsanitize=thread', '-fno-access-control', cxx.get_supported_arguments('-Wno-subobject-linkage')],
  override_options: ['optimization=1', 'unity=on', 'unity_size=100'],
  pic: false)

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
