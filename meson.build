project('filch', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

cxx = meson.get_compiler('cpp')
threads_dep = dependency('threads')

# Each module appends its static library and its include root.
module_libs = []
module_includes = []
subdir('runtime')

filch_lib = library('filch',
  link_whole: module_libs,
  link_args: ['-Wl,-z,nodelete'],
  dependencies: threads_dep,
  version: meson.project_version(),
  install: true)
filch_dep = declare_dependency(link_with: filch_lib, include_directories: module_includes,
  dependencies: threads_dep)
meson.override_dependency('filch', filch_dep)

subdir('tests')
subdir('bench')
