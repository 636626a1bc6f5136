sources += files(
  'attempts.c',
  'claim.c',
  'files.c',
  'naming.c',
  'number_file.c',
  'outcome.c',
  'reader.c',
  'record.c',
  'removal.c',
  'series_file.c',
  'walk.c',
  'writer.c',
)
