runtime_inc = include_directories('.')
module_includes += runtime_inc
module_libs += static_library('filch_runtime',
  include_directories: runtime_inc,
  dependencies: threads_dep,
  pic: true)
install_subdir('filch', install_dir: get_option('includedir'))
