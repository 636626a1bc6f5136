scdoc = find_program('scdoc', required: get_option('man'))
if scdoc.found()
  foreach source : run_command('sh', '-c', 'ls *.scd || true', check: true).stdout().split()
    page = import('fs').stem(source)
    custom_target(page, input: source, output: page, capture: true,
                  command: ['sh', '-c', '"$0" <"$1"', scdoc, '@INPUT@'],
                  install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
  endforeach
endif
