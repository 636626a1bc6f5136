sources += files(
  'all_nodes.c',
  'bounded.c',
  'cylc_message.c',
  'find_folders.c',
  'launch.c',
  'stop.c',
)
