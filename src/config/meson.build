sources += files(
  'bad_lines.c',
  'config_file.c',
  'config_line.c',
  'config_path.c',
  'finding_section.c',
  'parse.c',
  'schema.c',
  'section_text.c',
  'section_values.c',
  'settings.c',
  'settings_apart.c',
  'translate.c',
)
