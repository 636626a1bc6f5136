project(
  'jobmon', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.58',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-ffunction-sections', '-fdata-sections',
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wundef',
    '-Wformat-security', '-Wno-missing-field-initializers',
  ),
  language: 'c',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

static = get_option('static')
linkage = static ? {'static': true} : {}
if static
  add_project_link_arguments('-static', language: 'c')
  # Distributions ship no static libsmartcols.
  if not cc.find_library('smartcols', static: true, required: false).found()
    subproject('libsmartcols', default_options: ['default_library=static'])
  endif
endif

# libcgroup looks up users through modules that a static executable cannot load.
if static and not get_option('libcgroup').enabled()
  libcgroup = dependency('', required: false)
else
  libcgroup = dependency('libcgroup', required: get_option('libcgroup'), kwargs: linkage)
endif
libraries = [
  dependency('libconfuse', kwargs: linkage),
  dependency('jansson', kwargs: linkage),
  dependency('smartcols', kwargs: linkage),
  dependency('sqlite3', version: '>=3.26', kwargs: linkage),
  dependency('zlib', kwargs: linkage),
  cc.find_library('m'),
  libcgroup,
]

subdir('src')

executable('jobmon', 'src/cli/main.c', dependencies: [core, libraries], install: true)
if not static
  executable('jobmon-monitor', 'src/monitor/main.c', dependencies: core, install: true,
             install_dir: get_option('libexecdir') / 'jobmon')
  executable('jobmon-gpu', gpu_helper_sources,
             dependencies: [core, cc.find_library('dl', required: false)], install: true,
             install_dir: get_option('libexecdir') / 'jobmon')
endif

subdir('etc')
subdir('man')
subdir('tests')
