scdoc = find_program('scdoc', required: get_option('man'))
if scdoc.found()
  # scdoc turns hyphenation off before .TH, which turns it on again and so splits names.
  script = '"$0" <"$1" >"$2" && sed -i -e "/^[.]TH/a .nr HY 0" -e "/^[.]TH/a .nh" "$2"'
  foreach page : ['jobmon.1', 'jobmon.conf.5']
    custom_target(page, input: page + '.scd', output: page,
                  command: ['sh', '-c', script, scdoc, '@INPUT@', '@OUTPUT@'],
                  install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
  endforeach
endif
