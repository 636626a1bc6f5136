sources += files(
  'cgroup.c',
  'child.c',
  'descriptors.c',
  'inheritance.c',
  'keeper.c',
  'room.c',
  'run.c',
  'step.c',
)
