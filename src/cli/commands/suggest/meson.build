sources += files(
  'suggest.c',
)
