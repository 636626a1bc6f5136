# embed.py lists every file that it read in the depfile, so an edit to any of them rebuilds this.
html_page_source = custom_target(
  'html_page',
  input: ['embed.py', 'page.html'],
  output: 'html_page.c',
  depfile: 'html_page.d',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
)
