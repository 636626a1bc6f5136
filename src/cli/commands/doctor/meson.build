sources += files(
  'devices.c',
  'doctor.c',
  'job.c',
  'setup.c',
  'sheet.c',
)
