sources += files(
  'counters.c',
  'create.c',
  'create_library.c',
  'events.c',
  'limits.c',
  'locate.c',
  'members.c',
  'memory_parts.c',
  'tables.c',
)
