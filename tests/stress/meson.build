test('stress', executable('stress', 'calls.cpp', 'main.cpp', 'world.cpp', include_directories: '..', dependencies: filch_dep),
  timeout: 600)
