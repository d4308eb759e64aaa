highway_dep = dependency('libhwy-contrib', required: get_option('highway'), include_type: 'system')

stealing_inc = include_directories('.')
module_includes += stealing_inc
module_libs += static_library('filch_stealing',
  'bell.cpp',
  'common_pool.cpp',
  'deque.cpp',
  'fork_join_core.cpp',
  'fork_join_pool.cpp',
  'inbox.cpp',
  'loop.cpp',
  'outcome.cpp',
  'parallel/partials.cpp',
  'places.cpp',
  'roster.cpp',
  'seat.cpp',
  'sort/merge.cpp',
  'sort/networks.cpp',
  'sort/pages.cpp',
  'sort/quick.cpp',
  'sort/tasks.cpp',
  'sort/text.cpp',
  'sort/vector.cpp',
  'task_group.cpp',
  'thief.cpp',
  'waiting.cpp',
  'work_loop.cpp',
  'worker.cpp',
  include_directories: [stealing_inc, runtime_inc],
  cpp_args: highway_dep.found() ? ['-DFILCH_HIGHWAY'] : [],
  dependencies: [threads_dep, highway_dep],
  pic: true)
install_subdir('filch', install_dir: get_option('includedir'))
