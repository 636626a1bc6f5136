sources += files(
  'chart.c',
  'csv.c',
  'gpu_words.c',
  'grid.c',
  'html/choice.c',
  'html/column.c',
  'html/detail.c',
  'html/html.c',
  'html/json.c',
  'html/parts.c',
  'json.c',
  'lanes.c',
  'parts/marks.c',
  'parts/stack.c',
  'parts/sum.c',
  'parts/table.c',
  'plot.c',
  'prometheus.c',
  'rows.c',
  'shorten.c',
  'table.c',
  'terminal.c',
)

subdir('html')
sources += html_page_source
