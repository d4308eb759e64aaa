mpi_dep = dependency('ompi-c', required: false, include_type: 'system')
mpirun = find_program('mpirun.openmpi', 'mpirun', required: false)
if not mpi_dep.found() or not mpirun.found()
  subdir_done()
endif

mpi_primes = executable('mpi_primes', 'mpi_primes.cpp', cpp_args: '-DOMPI_SKIP_MPICXX',
  dependencies: [filch_dep, mpi_dep])
test('mpi_primes', find_program('python3'), args: [files('test.py'), mpirun.full_path(), mpi_primes],
  suite: 'examples', timeout: 120)
