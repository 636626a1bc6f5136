sources += files(
  'advice.c',
  'gpus.c',
  'need.c',
  'remarks.c',
)
