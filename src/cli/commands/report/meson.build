sources += files(
  'group_metrics.c',
  'group_rows.c',
  'group_source.c',
  'groups.c',
  'html.c',
  'jobs.c',
  'key_column.c',
  'part_totals.c',
  'parts.c',
  'report.c',
)
