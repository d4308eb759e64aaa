delayed_inc = include_directories('.')
module_includes += delayed_inc
module_libs += static_library('filch_delayed',
  'cadence.cpp',
  'dispatch.cpp',
  'manual_clock.cpp',
  'periodic.cpp',
  'periodic_task.cpp',
  'scheduled_core.cpp',
  'scheduled_thread_pool_executor.cpp',
  'shutdown.cpp',
  'timer_queue.cpp',
  'watchlist.cpp',
  'withdrawal.cpp',
  include_directories: [runtime_inc, scheduler_inc, delayed_inc],
  cpp_args: module_args,
  override_options: module_options,
  dependencies: threads_dep,
  pic: true)
install_subdir('filch', install_dir: get_option('includedir'))
