sources += files(
  'files.c',
  'footprint.c',
  'identity.c',
  'memory.c',
  'process.c',
  'roster.c',
  'rusage_peak.c',
  'search.c',
  'snapshot.c',
  'thread.c',
  'traffic.c',
  'tree.c',
)
