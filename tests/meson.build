# The wrap is used only with -Dtests=enabled, so that a plain build downloads nothing for tests.
cmocka = dependency('cmocka', required: get_option('tests'), kwargs: linkage)
if cmocka.found()
  foreach file : run_command('sh', '-c', 'ls unit/*_test.c || true', check: true).stdout().split()
    name = import('fs').stem(file)
    test(name, executable(name, file, dependencies: [core, libraries, cmocka]), protocol: 'tap',
         env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}, timeout: 120)
  endforeach
  subdir('programs')
endif
