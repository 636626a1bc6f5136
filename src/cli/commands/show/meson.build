sources += files(
  'charts.c',
  'data.c',
  'find.c',
  'parts.c',
  'show.c',
  'text.c',
)
