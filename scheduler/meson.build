scheduler_inc = include_directories('.')
module_includes += scheduler_inc
module_libs += static_library('filch_scheduler',
  'admission.cpp',
  'custom_backlog.cpp',
  'fifo_backlog.cpp',
  'priority_backlog.cpp',
  'rejection.cpp',
  'settings.cpp',
  'thread_pool_core.cpp',
  'thread_pool_executor.cpp',
  'worker_loop.cpp',
  include_directories: [runtime_inc, scheduler_inc],
  cpp_args: module_args,
  override_options: module_options,
  dependencies: threads_dep,
  pic: true)
install_subdir('filch', install_dir: get_option('includedir'))
