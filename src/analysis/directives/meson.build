sources += files(
  'directive.c',
  'directive_text.c',
  'terms.c',
)
