/* The limits in the files that Grid Engine's daemon keeps for a job. No variable holds them. */
#pragma once

#include "base/number.h"

/* From the text of `config`: the memory that the job may use on this host; or UNKNOWN. */
int64_t gridengine_memory_limit_bytes(struct span config);

/* With the bytes of the spooled job too: the lower of s_rt and h_rt; or UNKNOWN. */
int64_t gridengine_time_limit_ms(struct span config, struct span spooled_job);
