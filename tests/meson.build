cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach file : run_command('sh', '-c', 'ls unit/*_test.c || true', check: true).stdout().split()
    name = import('fs').stem(file)
    test(name, executable(name, file, dependencies: [core, libraries, cmocka]), protocol: 'tap',
         env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
  endforeach
  subdir('programs')
endif
