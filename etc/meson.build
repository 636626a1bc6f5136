# Examples for a site, and a pristine copy of jobmon.conf.
install_subdir('.', strip_directory: true, install_dir: get_option('datadir') / 'jobmon',
               exclude_files: ['meson.build'], exclude_directories: ['completion', 'systemd'])
subdir('completion')
install_subdir('systemd', strip_directory: true, install_dir: get_option('systemd_unit_dir'))

meson.add_install_script(files('../tools/packaging/install-config'),
                         meson.current_source_dir() / 'jobmon.conf',
                         get_option('prefix') / get_option('sysconfdir'))
