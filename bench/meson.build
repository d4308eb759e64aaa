# One file of workloads/ each, in the order of the table.
families = [
  # Fork/join
  'recursion',
  'uts',
  'matrix',
  'programs',

  # Loops, reductions, pipelines and graphs
  'loops',
  'kernels',
  'folds',
  'flows',
  'sizes',

  # Sorting
  'sorting',

  # Executors and futures
  'executors',

  # Timers
  'timers',
]

wanted = get_option('benchmarks')
bench_deps = [filch_dep]
packages = ['benchmark', 'nettle']
tbb_prefix = get_option('tbb_prefix')
if tbb_prefix == ''
  packages += 'tbb'
else
  bench_deps += declare_dependency(
    compile_args: '-isystem' + tbb_prefix / 'include',
    # It may need a newer libstdc++, which it then finds beside it at run time.
    link_args: '-Wl,--allow-shlib-undefined',
    dependencies: cxx.find_library('tbb', dirs: [tbb_prefix / 'lib', tbb_prefix / 'lib64']))
endif
foreach package : packages
  bench_deps += dependency(package, required: wanted, include_type: 'system')
  if not bench_deps[-1].found()
    subdir_done()
  endif
endforeach
if not cxx.has_header('asio/version.hpp', required: wanted)
  subdir_done()
endif
openmp_dep = dependency('openmp', required: false)
taskflow_prefix = get_option('taskflow_prefix')
if taskflow_prefix != ''
  bench_deps += declare_dependency(compile_args: '-isystem' + taskflow_prefix / 'include')
endif

bench_dep = declare_dependency(
  include_directories: '.',
  compile_args: [
    # Or a short loop's speed depends on where it happens to lie, by up to 40%.
    '-falign-loops=64',
    '-DFILCH_BENCH_OPENMP=@0@'.format(openmp_dep.found()),
    '-DFILCH_BENCH_TASKFLOW=@0@'.format(taskflow_prefix != ''),
  ],
  dependencies: [bench_deps, openmp_dep])

harness = static_library('harness',
  'harness/main.cpp', 'harness/options.cpp', 'harness/runtimes.cpp', 'harness/table.cpp',
  cpp_args: [
    '-DFILCH_BENCH_VERSION="@0@"'.format(meson.project_version()),
    '-DFILCH_BENCH_COMPILER="@0@ @1@"'.format(cxx.get_id(), cxx.version()),
  ],
  override_options: 'optimization=1',
  pic: false,
  dependencies: bench_dep)

family_libs = []
foreach family : families
  family_libs += static_library(family, 'workloads' / family + '.cpp', pic: false, dependencies: bench_dep)
  executable(family, link_whole: [harness, family_libs[-1]], dependencies: bench_dep, build_by_default: false)
endforeach
executable('filch_bench', link_whole: [harness, family_libs], dependencies: bench_dep)
executable('activity', 'activity.cpp', dependencies: filch_dep)
executable('work_span', 'work_span.cpp', dependencies: filch_dep)
