sources += files(
  'fold.c',
  'fold_series.c',
  'match.c',
  'record.c',
  'revise.c',
)
