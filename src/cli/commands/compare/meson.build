sources += files(
  'compare.c',
  'output.c',
)
