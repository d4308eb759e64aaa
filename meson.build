project('filch', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

cxx = meson.get_compiler('cpp')
threads_dep = dependency('threads')
add_project_arguments(cxx.get_supported_arguments('-Wconversion', '-Wthread-safety'), language: 'cpp')
if cxx.get_id() == 'clang' and cxx.version().startswith('19.')
  # It warns about the insides of libstdc++ 12's std::stable_sort, which tests and benchmarks compare with.
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif
# GCC takes the sources of a unity file for headers.
add_project_arguments(cxx.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')

# A module is one unit whose functions nobody replaces, so that calls within it can be inlined.
module_options = ['unity=on', 'unity_size=100']
module_args = ['-fno-semantic-interposition', '-ftls-model=initial-exec']

# Each module appends its static library and its include root.
module_libs = []
module_includes = []
subdir('runtime')
subdir('stealing')
subdir('scheduler')
subdir('delayed')

release = meson.project_version().split('.')
filch_lib = library('filch',
  link_whole: module_libs,
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  dependencies: threads_dep,
  version: meson.project_version(),
  soversion: '@0@.@1@'.format(release[0], release[1]),
  install: true)
filch_dep = declare_dependency(link_with: filch_lib, include_directories: module_includes,
  dependencies: threads_dep)
meson.override_dependency('filch', filch_dep)

import('pkgconfig').generate(filch_lib,
  description: 'A C++20 task runtime: thread pool, timers and work stealing',
  libraries: threads_dep)
subdir('cmake')

# As a dependency, filch builds the library alone.
foreach folder, option : {'tests': 'tests', 'examples': 'examples', 'bench': 'benchmarks'}
  if get_option(option).disable_auto_if(meson.is_subproject()).allowed()
    subdir(folder)
  endif
endforeach
