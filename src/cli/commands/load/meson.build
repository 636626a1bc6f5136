sources += files(
  'folders.c',
  'load.c',
  'user_databases.c',
  'user_folder.c',
)
