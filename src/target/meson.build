sources += files(
  'grant.c',
  'meters.c',
  'naming.c',
  'occupants.c',
  'own_process.c',
  'surroundings.c',
  'survey.c',
  'target.c',
)
