stealing_inc = include_directories('.')
module_includes += stealing_inc
module_libs += static_library('filch_stealing',
  'bell.cpp',
  'common_pool.cpp',
  'deque.cpp',
  'fork_join_core.cpp',
  'fork_join_pool.cpp',
  'loop.cpp',
  'outcome.cpp',
  'parallel/partials.cpp',
  'places.cpp',
  'roster.cpp',
  'seat.cpp',
  'task_group.cpp',
  'thief.cpp',
  'waiting.cpp',
  'work_loop.cpp',
  'worker.cpp',
  include_directories: [stealing_inc, runtime_inc],
  dependencies: threads_dep,
  pic: true)
install_subdir('filch', install_dir: get_option('includedir'))
