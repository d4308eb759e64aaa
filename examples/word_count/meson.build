word_count = executable('word_count', 'word_count.cpp', dependencies: filch_dep)
test('word_count', find_program('python3'), args: [files('test.py'), word_count], suite: 'examples')
