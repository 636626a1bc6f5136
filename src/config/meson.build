sources += files(
  'config_file.c',
  'config_line.c',
  'config_path.c',
  'settings.c',
)
