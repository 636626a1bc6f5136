# libsmartcols alone, out of util-linux, as a static library: distributions ship none.
project('libsmartcols', 'c', version: '2.38.1', license: 'LGPL-2.1-or-later',
  default_options: ['c_std=gnu99', 'warning_level=0', 'werror=false'])

configure_file(input: 'libsmartcols/src/libsmartcols.h.in', output: 'libsmartcols.h',
  configuration: {'LIBSMARTCOLS_VERSION': meson.project_version()})

args = ['-D_GNU_SOURCE', '-DPACKAGE_STRING="util-linux 2.38.1"']
foreach feature : ['BYTESWAP_H', 'DECL_DIRFD', 'DIRFD', 'ENDIAN_H', 'ERR', 'ERRX', 'ERR_H',
                   'LANGINFO_H', 'LOCALE_H', 'LOFF_T', 'MEMPCPY', 'NANOSLEEP', 'OPEN_MEMSTREAM',
                   'PATHS_H', 'PROGRAM_INVOCATION_SHORT_NAME', 'STRNDUP', 'STRNLEN', 'SYS_IOCTL_H',
                   'SYS_SYSMACROS_H', 'SYS_TTYDEFAULTS_H', 'USLEEP', 'WARN', 'WARNX', 'WIDECHAR']
  args += '-DHAVE_' + feature
endforeach
if meson.get_compiler('c').has_header_symbol('langinfo.h', 'ALTMON_1', args: '-D_GNU_SOURCE')
  args += ['-DHAVE_LANGINFO_ALTMON', '-DHAVE_LANGINFO_NL_ABALTMON']
endif
# A shared library would hide these names, which a program may use too.
foreach name : ['parse_size', 'parse_range', 'parse_switch']
  args += '-D@0@=ul_@0@'.format(name)
endforeach

sources = []
foreach name : ['calculate', 'cell', 'column', 'grouping', 'init', 'iter', 'line', 'print',
                'print-api', 'symbols', 'table', 'version', 'walk']
  sources += 'libsmartcols/src' / name + '.c'
endforeach
foreach name : ['buffer', 'color-names', 'jsonwrt', 'mbsalign', 'strutils', 'ttyutils']
  sources += 'lib' / name + '.c'
endforeach

meson.override_dependency('smartcols', declare_dependency(
  link_with: static_library('smartcols', sources, c_args: args, include_directories: 'include'),
  include_directories: include_directories('.', is_system: true)))
