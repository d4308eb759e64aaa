# What a stranger meets first: the headers, the docs and each way of depending on filch.
foreach kind : ['headers', 'docs']
  test(kind, find_program('python3'),
    args: [files('compile_each.py'), kind, meson.project_source_root(), meson.project_build_root(), cxx.cmd_array()],
    depends: filch_lib,
    suite: 'adoption',
    timeout: 600)
endforeach

test('mistakes', find_program('python3'),
  args: [files('mistakes.py', 'mistakes.cpp'), meson.project_source_root(), cxx.cmd_array()],
  suite: 'adoption',
  timeout: 600)

test('tour', executable('tour', 'tour.cpp', dependencies: filch_dep, override_options: 'optimization=0',
  build_by_default: false), suite: 'adoption', timeout: 600)

foreach route : ['install', 'wrap', 'fetch_content']
  test(route, find_program('adopt'), args: [route, meson.project_source_root()], suite: 'adoption', timeout: 600)
endforeach
