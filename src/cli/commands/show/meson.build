sources += files(
  'array.c',
  'charts.c',
  'data.c',
  'find.c',
  'lines.c',
  'parts.c',
  'show.c',
  'text.c',
)
