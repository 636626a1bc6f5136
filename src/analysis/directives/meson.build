sources += files(
  'cylc.c',
  'directive.c',
  'directive_text.c',
  'expression.c',
  'heading.c',
  'htcondor.c',
  'layout.c',
  'nextflow.c',
  'scripts.c',
  'snakemake.c',
  'terms.c',
)
