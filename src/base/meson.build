sources += files(
  'clock.c',
  'detach.c',
  'directory.c',
  'error.c',
  'file.c',
  'line_reader.c',
  'name_index.c',
  'number.c',
  'self.c',
  'stderr.c',
  'text.c',
  'user.c',
)
