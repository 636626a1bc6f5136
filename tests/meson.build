# The wrap is used only with -Dtests=enabled, so that a plain build downloads nothing for tests.
cmocka = dependency('cmocka', required: get_option('tests'), kwargs: linkage)
if cmocka.found()
  test_libraries = [core, libraries, cmocka]
  tap_output = static_library('tap_output', 'unit/tap_output.c', dependencies: test_libraries)
  foreach area : [
    'gpu_watch', 'job_files', 'phases',
    'advice', 'base', 'cgroup_tables', 'columns', 'comparison', 'counters', 'directive', 'findings',
    'group', 'html', 'line_reader', 'pace', 'pictures', 'proc_live', 'proc_stall', 'proc_tree',
    'process_spike', 'programs', 'rows',
    'sacct', 'scheduler', 'settings', 'siblings', 'slurm', 'spike', 'spool', 'stall', 'store', 'store_merge', 'target',
    'truth', 'work', 'gpu',
  ]
    name = area + '_test'
    file = 'unit' / name + '.c'
    test(name, executable(name, file, link_whole: tap_output, dependencies: test_libraries),
         protocol: 'tap', timeout: 120)
  endforeach
  subdir('programs')
  subdir('nvml')
  subdir('faults')
  subdir('bench')
endif
