# Written from templates, because Meson's cmake module would make CMake a requirement for building filch.
is_static = get_option('default_library') == 'static'
package = {
  'version': meson.project_version(),
  'kind': is_static ? 'STATIC' : 'SHARED',
  'library': is_static ? 'libfilch.a' : 'libfilch.so.' + meson.project_version(),
  'libdir': get_option('prefix') / get_option('libdir'),
  'includedir': get_option('prefix') / get_option('includedir'),
  'links_highway': is_static and highway_dep.found() ? 1 : 0,
}
foreach name : ['filch-config.cmake', 'filch-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: package,
    install_dir: get_option('libdir') / 'cmake/filch')
endforeach
