# The wrap is used only with -Dtests=enabled, so that a plain build downloads nothing for tests.
cmocka = dependency('cmocka', required: get_option('tests'), kwargs: linkage)
if cmocka.found()
  test_libraries = [core, libraries, cmocka]
  tap_output = static_library('tap_output', 'unit/tap_output.c', dependencies: test_libraries)
  foreach file : run_command('sh', '-c', 'ls unit/*_test.c || true', check: true).stdout().split()
    name = import('fs').stem(file)
    test(name, executable(name, file, link_whole: tap_output, dependencies: test_libraries),
         protocol: 'tap', timeout: 120)
  endforeach
  subdir('programs')
  subdir('bench')
endif
