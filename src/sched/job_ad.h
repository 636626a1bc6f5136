/* The text of HTCondor's job ad: a line `Name = value` for each attribute. */
#pragma once

#include "model/job.h"

/* Adds all that the ad says. Returns false, and changes nothing, if it names no job. */
bool htcondor_read_ad(struct span ad, struct job *job);

/* The value without its quotes; or nothing. */
struct span job_ad_text(struct span ad, const char *name);

/* A whole number from 1, which may be written as a product; or UNKNOWN. */
int64_t job_ad_product(struct span ad, const char *name);

/* The shortest time after which the ad has its job held or removed; or UNKNOWN. */
int64_t job_ad_time_limit_ms(struct span ad);
