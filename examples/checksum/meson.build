test('checksum', import('python').find_installation(),
  args: [files('test.py'), executable('checksum', 'checksum.cpp', dependencies: filch_dep)],
  suite: 'examples')
