/* Giving private memory back to the kernel. It reads as zeros afterwards. */
#pragma once

#include <stddef.h>

/* These leave the pages at each end alone, unless they lie wholly in the range. */
void pages_release(void *start, size_t bytes);
/* Only those that hold nothing but zeros, so the content stays as it is. */
void pages_release_empty(void *start, size_t bytes);
