threads = dependency('threads')

# Tests rely on its exact use of memory, to which a sanitizer would add.
executable('workload', 'workload.c', dependencies: threads, override_options: ['b_sanitize=none'])

foreach file : run_command('sh', '-c', 'ls *.c | grep -vx workload.c || true', check: true).stdout().split()
  executable(import('fs').stem(file), file, dependencies: [core, threads])
endforeach
