sources += files(
  'gather.c',
  'notes.c',
  'output.c',
  'suggest.c',
)
