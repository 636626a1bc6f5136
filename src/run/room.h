/* Whether the limits on processes leave room for `run`'s own, without crowding the command. */
#pragma once

#include <sys/types.h>

/* Like fork(), but also fails with EAGAIN if pids.max or RLIMIT_NPROC leaves little room. */
pid_t room_fork(void);
