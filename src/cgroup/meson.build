sources += files(
  'counters.c',
  'create.c',
  'create_library.c',
  'device_stack.c',
  'events.c',
  'limits.c',
  'locate.c',
  'members.c',
  'memory_parts.c',
  'notices.c',
  'tables.c',
)
