sources += files(
  'grant.c',
  'naming.c',
  'strangers.c',
  'survey.c',
  'target.c',
)
