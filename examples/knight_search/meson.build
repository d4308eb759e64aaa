test('knight_search', import('python').find_installation(),
  args: [files('test.py'), executable('knight_search', 'knight_search.cpp', dependencies: filch_dep)],
  suite: 'examples')
