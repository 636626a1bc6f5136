sources += files(
  'scan.c',
  'screen.c',
  'top.c',
)
