sources += files(
  'files.c',
  'footprint.c',
  'identity.c',
  'io.c',
  'memory.c',
  'process.c',
  'rusage_peak.c',
  'search.c',
  'snapshot.c',
  'table.c',
  'thread.c',
  'tree.c',
)
