# What a stranger meets first: the headers, the docs and each way of depending on filch.
foreach kind : ['headers', 'docs']
  test(kind, find_program('python3'),
    args: [files('compile_each.py'), kind, meson.project_source_root(), meson.project_build_root(), cxx.cmd_array()],
    depends: filch_lib,
    suite: 'adoption',
    timeout: 600)
endforeach

foreach route : ['install', 'wrap', 'fetch_content']
  test(route, find_program('adopt'), args: [route, meson.project_source_root()], suite: 'adoption', timeout: 600)
endforeach
