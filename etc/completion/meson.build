install_data('jobmon.bash', rename: 'jobmon',
             install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('_jobmon', install_dir: get_option('datadir') / get_option('zsh_completion_dir'))
