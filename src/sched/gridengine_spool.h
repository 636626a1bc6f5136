/* The limits in the files that Grid Engine's daemon keeps for a job. No variable holds them. */
#pragma once

#include "base/number.h"

/* k, m, g and t are powers of 1000, and their capitals of 1024: see sge_types(5). Else NAN. */
double gridengine_size_bytes(struct span text);

/* SECONDS or HOURS:MINUTES:SECONDS, where an empty field is 0. Else UNKNOWN. */
int64_t gridengine_duration_ms(struct span text);

/* From the text of `config`: the memory that the job may use on this host; or UNKNOWN. */
int64_t gridengine_memory_limit_bytes(struct span config);

/* With the bytes of the spooled job too: the lower of s_rt and h_rt; or UNKNOWN. */
int64_t gridengine_time_limit_ms(struct span config, struct span spooled_job);
