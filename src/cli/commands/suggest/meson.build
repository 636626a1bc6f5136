sources += files(
  'gather.c',
  'output.c',
  'suggest.c',
)
