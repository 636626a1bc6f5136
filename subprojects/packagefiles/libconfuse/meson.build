# libconfuse as a static library, for Linux with glibc or musl.
project('libconfuse', 'c', version: '3.3', license: 'ISC',
  default_options: ['c_std=gnu99', 'warning_level=0', 'werror=false'])

# The release tarball has the lexer ready. A snapshot of the repository does not.
if import('fs').is_file('src/lexer.c')
  lexer = files('src/lexer.c')
else
  lexer = custom_target('lexer', input: 'src/lexer.l', output: 'lexer.c',
    command: [find_program('flex'), '-Pcfg_yy', '-o', '@OUTPUT@', '@INPUT@'])
endif

args = ['-D_GNU_SOURCE', '-DPACKAGE_VERSION="3.3"', '-DPACKAGE_STRING="libConfuse 3.3"']
foreach feature : ['FMEMOPEN', 'STRCASECMP', 'STRDUP', 'STRNDUP', 'STRING_H', 'STRINGS_H',
                   'SYS_STAT_H', 'UNISTD_H']
  args += '-DHAVE_' + feature
endforeach
sources = ['src/confuse.c', lexer]
if meson.get_compiler('c').has_function('reallocarray')
  args += '-DHAVE_REALLOCARRAY'
else
  sources += 'src/reallocarray.c'
endif

meson.override_dependency('libconfuse', declare_dependency(
  link_with: static_library('confuse', sources, c_args: args, include_directories: 'src'),
  include_directories: include_directories('src', is_system: true)))
