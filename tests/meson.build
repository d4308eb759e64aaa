# It is one header, so the build machine's serves a cross build too.
if not dependency('doctest', native: true, required: get_option('tests')).found()
  subdir_done()
endif

# Clang's TSan runtime for C++ holds only an operator new, which would clash with that of allocations.cpp.
# Linking as the C driver does leaves it out.
test_link_args = []
if cxx.get_id() == 'clang' and get_option('b_sanitize') == 'thread'
  test_link_args += ['--driver-mode=gcc', '-lstdc++', '-lm']
endif

test_support = declare_dependency(
  # Under the sanitizers, GCC 12 warns falsely inside std::stop_source's constructor.
  compile_args: get_option('b_sanitize') == 'none' ? [] : cxx.get_supported_arguments('-Wno-maybe-uninitialized'),
  link_args: test_link_args,
  link_whole: static_library('test_support', 'support/main.cpp', 'support/allocations.cpp',
    dependencies: filch_dep),
  include_directories: '.',
  dependencies: filch_dep)

# One executable a suite. contract/ uses the public interface alone.
suites = {
  'runtime': files(
    'contract/every_pool/arguments_test.cpp',
    'contract/every_pool/batch_test.cpp',
    'contract/every_pool/cancel_test.cpp',
    'contract/every_pool/coroutine_test.cpp',
    'contract/every_pool/ending_test.cpp',
    'contract/every_pool/faults_test.cpp',
    'contract/every_pool/future_test.cpp',
    'contract/every_pool/shutdown_test.cpp',
    'contract/every_pool/threads_test.cpp',
    'contract/every_pool/waiting_test.cpp',
    'internals/cpu_quota_test.cpp',
    'internals/huge_blocks_test.cpp',
  ),

  'stealing': files(
    'contract/fork_join_pool_test.cpp',
    'contract/isolation_test.cpp',
    'contract/join_test.cpp',
    'contract/task_group_test.cpp',
  ),

  'algorithms': files(
    'contract/algorithm_rules_test.cpp',
    'contract/loops_test.cpp',
    'contract/per_thread_test.cpp',
    'contract/pipeline_test.cpp',
    'contract/reduce_test.cpp',
    'contract/scan_test.cpp',
    'contract/task_graph_test.cpp',
  ),

  'sort': files(
    'contract/sort_failures.cpp',
    'contract/sort_results.cpp',
  ),

  'scheduler': files(
    'contract/thread_pool_accounting_test.cpp',
    'contract/thread_pool_admission_test.cpp',
    'contract/thread_pool_queue_test.cpp',
    'contract/thread_pool_rejection_test.cpp',
    'contract/thread_pool_sizing_test.cpp',
    'internals/fifo_test.cpp',
  ),

  'observe': files(
    'contract/observe/activity_test.cpp',
    'contract/observe/metrics_test.cpp',
    'contract/observe/profile_test.cpp',
    'contract/observe/snapshot_test.cpp',
    'contract/observe/trace_test.cpp',
  ),

  'delayed': files(
    'contract/manual_clock_test.cpp',
    'contract/periodic_test.cpp',
    'contract/timer_limits_test.cpp',
    'contract/timer_shutdown_test.cpp',
    'contract/timer_test.cpp',
    'internals/timer_heap_test.cpp',
    'internals/wall_alarm_test.cpp',
  ),
}
foreach name, sources : suites
  test(name, executable(name + '_tests', sources, dependencies: test_support), timeout: 600)
endforeach

subdir('stress')

# These need the build machine's compiler, or signals and limits that an emulator does not give.
if not meson.is_cross_build()
  subdir('model')
  subdir('adoption')
  subdir('process')
endif
