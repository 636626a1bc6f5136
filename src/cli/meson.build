sources += files(
  'arguments.c',
  'commands/config.c',
  'commands/mark.c',
  'commands/prune.c',
  'commands/run/run.c',
  'commands/start.c',
  'commands/stop.c',
  'commands/watch.c',
  'filter_options.c',
  'help.c',
  'job_summary.c',
  'late_summary.c',
  'listing.c',
  'message.c',
  'monitor_options.c',
  'options.c',
  'progress.c',
  'reading.c',
  'summary.c',
)

foreach command : ['compare', 'digest', 'doctor', 'load', 'report', 'show', 'suggest', 'top']
  subdir('commands' / command)
endforeach
