sources += files(
  'job.c',
  'job_column.c',
  'job_filter.c',
  'job_key.c',
  'metric.c',
  'series.c',
  'tags.c',
)
