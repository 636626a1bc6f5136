sources += files(
  'grant.c',
  'naming.c',
  'occupants.c',
  'surroundings.c',
  'survey.c',
  'target.c',
)
