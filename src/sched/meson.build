sources += files(
  'containers.c',
  'engines.c',
  'flux.c',
  'gridengine.c',
  'gridengine_spool.c',
  'htcondor.c',
  'job_ad.c',
  'lsf.c',
  'pbs.c',
  'scheduler.c',
  'slurm.c',
  'systems.c',
)
