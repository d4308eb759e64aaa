request_server = executable('request_server', 'request_server.cpp', dependencies: filch_dep)
test('request_server', import('python').find_installation(), args: [files('test.py'), request_server],
  suite: 'examples')
