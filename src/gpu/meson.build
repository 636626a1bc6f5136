sources += files(
  'presence.c',
)
