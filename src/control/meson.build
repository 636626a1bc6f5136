sources += files(
  'all_nodes.c',
  'bounded.c',
  'cylc_message.c',
  'enclosing.c',
  'find_folders.c',
  'launch.c',
  'mark.c',
  'stop.c',
)
