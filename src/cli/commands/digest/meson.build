sources += files(
  'digest.c',
  'letter.c',
  'troubles.c',
)
