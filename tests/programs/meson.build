foreach file : run_command('sh', '-c', 'ls *.c', check: true).stdout().split()
  executable(import('fs').stem(file), file, dependencies: [core, dependency('threads')])
endforeach
