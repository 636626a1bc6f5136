sources += files(
  'combine.c',
  'figures.c',
  'match.c',
  'merge.c',
  'monitors.c',
  'node.c',
  'outcome.c',
  'programs.c',
  'record.c',
  'recording.c',
  'revise.c',
  'series.c',
)
