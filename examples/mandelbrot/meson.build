test('mandelbrot', import('python').find_installation(),
  args: [files('test.py'), executable('mandelbrot', 'mandelbrot.cpp', dependencies: filch_dep)],
  suite: 'examples')
