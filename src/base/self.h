/* Where this installation's files are. They are found from the executable, so it can be moved. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The running executable. */
bool self_executable(char *path, size_t size);

/* The polling program: beside this executable in a build tree, else in libexec. */
bool self_monitor_executable(char *path, size_t size);

/* The GPU helper, likewise. */
bool self_gpu_executable(char *path, size_t size);

/* SYSCONFDIR/jobmon.conf, which need not exist. It moves with a prefix that holds it. */
bool self_site_config(char *path, size_t size);
