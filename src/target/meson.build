sources += files(
  'grant.c',
  'naming.c',
  'occupants.c',
  'survey.c',
  'target.c',
)
