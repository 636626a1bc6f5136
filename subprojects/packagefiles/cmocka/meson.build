# cmocka as a static library, for Linux with gcc or clang.
project('cmocka', 'c', version: '1.1.5', license: 'Apache-2.0',
  default_options: ['c_std=gnu99', 'warning_level=0', 'werror=false'])

args = ['-D_GNU_SOURCE']
foreach feature : ['CLOCK_REALTIME', 'GCC_THREAD_LOCAL_STORAGE', 'INTTYPES_H', 'MALLOC_H',
                   'SIGLONGJMP', 'SIGNAL_H', 'STRINGS_H', 'STRSIGNAL', 'STRUCT_TIMESPEC']
  args += '-DHAVE_' + feature
endforeach

meson.override_dependency('cmocka', declare_dependency(
  link_with: static_library('cmocka', 'src/cmocka.c', c_args: args, include_directories: 'include'),
  include_directories: include_directories('include', is_system: true)))
