sources += files(
  'field.c',
  'field_line.c',
  'job.c',
  'job_column.c',
  'job_filter.c',
  'job_key.c',
  'job_queue.c',
  'metric.c',
  'part.c',
  'series.c',
  'source.c',
  'tags.c',
)
