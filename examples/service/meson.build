service = executable('service', 'main.cpp', dependencies: filch_dep)
test('service', executable('service_test', 'service_test.cpp', dependencies: filch_dep), suite: 'examples')
