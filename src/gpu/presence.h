/* Whether a job may have a GPU, judged without touching a driver. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * True if a variable gives it one, or if none forbids it and a GPU's device may be opened. The
 * variables are those of `environment_of`, or with 0 our own. `sysroot` may be NULL.
 */
bool gpu_may_be_present(const char *sysroot, pid_t environment_of);
