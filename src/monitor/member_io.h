/* What a cgroup's processes have moved through the page cache. */
#pragma once

#include <stdint.h>

/* Bytes read and written so far by those that can be read, in and below it; or UNKNOWN. */
int64_t member_io_bytes(int proc_fd, int cgroup_fd);
