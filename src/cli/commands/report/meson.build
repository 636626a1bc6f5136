sources += files(
  'group_rows.c',
  'groups.c',
  'html.c',
  'jobs.c',
  'key_column.c',
  'part_totals.c',
  'parts.c',
  'report.c',
)
