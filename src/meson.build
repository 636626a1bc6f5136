# Paths inside the prefix are kept relative to the executable, so that the prefix can be moved.
prefix_from_bindir = []
foreach level : get_option('bindir').split('/')
  prefix_from_bindir += '..'
endforeach
prefix_from_bindir = (get_option('bindir').startswith('/') ? get_option('prefix')
                                                           : '/'.join(prefix_from_bindir))

build_config = configuration_data()
build_config.set_quoted('JOBMON_VERSION', meson.project_version())
build_config.set_quoted('LIBEXEC_FROM_BINDIR',
                        prefix_from_bindir / get_option('libexecdir') / 'jobmon')
build_config.set_quoted('SYSCONF_FROM_BINDIR', prefix_from_bindir / get_option('sysconfdir'))
build_config.set('JOBMON_STATIC', static)
build_config.set10('HAVE_LIBCGROUP', libcgroup.found())
configure_file(output: 'build_config.h', configuration: build_config)

sources = []
foreach layer : [
  'base', 'model', 'cgroup', 'proc', 'gpu', 'sched', 'spool', 'import', 'merge', 'store',
  'analysis', 'config', 'render', 'target', 'monitor', 'control', 'run', 'cli',
]
  subdir(layer)
endforeach

# A program takes from the archive only what it calls, so the monitor needs none of the libraries.
core_library = static_library('core', sources, dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: include_directories('.'))
