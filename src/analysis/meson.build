sources += files(
  'array.c',
  'compare/comparison.c',
  'compare/student_t.c',
  'findings/balance.c',
  'findings/crowding.c',
  'findings/culprits.c',
  'findings/ending.c',
  'findings/findings.c',
  'findings/gpu_idle.c',
  'findings/gpu_trouble.c',
  'findings/growth.c',
  'findings/idle.c',
  'findings/silence.c',
  'findings/slowdown.c',
  'gpu_facts.c',
  'group.c',
  'job_facts.c',
  'percentile.c',
  'runs.c',
  'usage.c',
)

subdir('advice')
subdir('directives')
