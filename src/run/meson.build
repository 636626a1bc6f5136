sources += files(
  'cgroup.c',
  'child.c',
  'inheritance.c',
  'keeper.c',
  'run.c',
)
