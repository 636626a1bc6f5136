threads = dependency('threads')

# Tests rely on its exact use of memory, to which a sanitizer would add.
executable('workload', 'workload.c', dependencies: threads, override_options: ['b_sanitize=none'])

foreach name : ['feed-reads', 'fill-store', 'old-kernel', 'signal-log']
  executable(name, name + '.c', dependencies: [core, threads])
endforeach
