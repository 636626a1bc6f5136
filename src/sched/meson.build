sources += files(
  'containers.c',
  'engines.c',
  'flux.c',
  'gridengine.c',
  'htcondor.c',
  'lsf.c',
  'pbs.c',
  'scheduler.c',
  'slurm.c',
  'systems.c',
)
