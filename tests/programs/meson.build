threads = dependency('threads')

# Tests rely on its exact use of memory, to which a sanitizer would add.
executable('workload', 'workload.c', dependencies: threads, override_options: ['b_sanitize=none'])
executable('odd-workload', 'odd-workload.c', override_options: ['b_sanitize=none'])

foreach name : ['feed-reads', 'fill-store', 'old-kernel', 'reaper', 'signal-log', 'stop-storm']
  executable(name, name + '.c', dependencies: [core, threads])
endforeach

executable('jobmon-no-parser', 'no-parser.c', '../../src/cli/main.c', dependencies: [core, libraries],
           link_args: '-Wl,--wrap=cfg_parse_buf,--wrap=cfg_parse_fp')
shared_module('count-steps', 'count-steps.c',
              dependencies: [dependency('sqlite3'), cc.find_library('dl', required: false)],
              override_options: ['b_sanitize=none'])

# Real parallel programs, for the guest. clang has OpenMP only with a package of its own.
executable('mpi-ranks', 'mpi-ranks.c', dependencies: cc.find_library('dl', required: false),
           override_options: ['b_sanitize=none'])
openmp = dependency('openmp', required: false)
if openmp.found()
  executable('omp-threads', 'omp-threads.c', dependencies: openmp,
             override_options: ['b_sanitize=none'])
endif
