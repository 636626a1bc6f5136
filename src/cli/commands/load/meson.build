sources += files(
  'folders.c',
  'load.c',
)
