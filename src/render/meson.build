sources += files(
  'chart.c',
  'csv.c',
  'grid.c',
  'html.c',
  'html_choice.c',
  'html_column.c',
  'html_detail.c',
  'html_json.c',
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
