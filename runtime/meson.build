cxx.has_header('concurrentqueue/concurrentqueue.h', required: true)

runtime_inc = include_directories('.')
module_includes += runtime_inc
module_libs += static_library('filch_runtime',
  'blocks.cpp',
  'continuation.cpp',
  'errors.cpp',
  'executor.cpp',
  'executor_front.cpp',
  'future_state.cpp',
  'gathering.cpp',
  'ledger.cpp',
  'observe/probe.cpp',
  'options.cpp',
  'os/cores.cpp',
  'os/machine.cpp',
  'os/sync.cpp',
  'os/thread.cpp',
  'os/timers.cpp',
  'pool_core.cpp',
  'task.cpp',
  'thread_set.cpp',
  'unordered_backlog.cpp',
  'unordered_queue.cpp',
  'waiter.cpp',
  include_directories: runtime_inc,
  dependencies: threads_dep,
  pic: true)
install_subdir('filch', install_dir: get_option('includedir'))
