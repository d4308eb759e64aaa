# One folder each, whose meson.build makes the program and its test.
examples = [
  # All three pools
  'word_count',

  # Algorithms
  'checksum',
  'knight_search',
  'mandelbrot',

  # With Open MPI, if it is installed
  'mpi_primes',

  # Thread pool
  'request_server',

  # Timers
  'service',
]

foreach example : examples
  subdir(example)
endforeach
