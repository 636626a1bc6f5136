sources += files(
  'chart.c',
  'csv.c',
  'grid.c',
  'html/choice.c',
  'html/column.c',
  'html/detail.c',
  'html/html.c',
  'html/json.c',
  'json.c',
  'plot.c',
  'prometheus.c',
  'rows.c',
  'shorten.c',
  'table.c',
  'terminal.c',
)

subdir('html')
sources += html_page_source
