sources += files(
  'advice.c',
  'basis.c',
  'crashes.c',
  'first_try.c',
  'gpus.c',
  'history.c',
  'need.c',
  'remarks.c',
  'replay.c',
  'scale.c',
  'submissions.c',
)
