sources += files(
  'amd_files.c',
  'choice.c',
  'presence.c',
  'tally.c',
  'variables.c',
)

# These stay out of the archive, so that no other program can come to call dlopen.
gpu_helper_sources = files(
  'amd.c',
  'job_gpus.c',
  'main.c',
  'nvidia.c',
  'nvidia_busy.c',
  'nvml_api.c',
  'outlet.c',
  'owners.c',
)
