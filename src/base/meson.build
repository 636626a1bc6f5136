sources += files(
  'clock.c',
  'detach.c',
  'directory.c',
  'error.c',
  'file.c',
  'line_reader.c',
  'number.c',
  'self.c',
  'text.c',
  'user.c',
)
