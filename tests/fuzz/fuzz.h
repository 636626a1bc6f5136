/* The fuzz targets. Each takes any bytes, and aborts if a property does not hold. */
#pragma once

#include "model/job.h"

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Reads each message to its end, so that a sanitizer sees one that is not terminated. */
extern const struct warner fuzz_warner;

/* Whether `part` lies inside `whole`. */
bool span_is_inside(struct span part, struct span whole);

/* Every number is unknown or not negative, and every text fits its field. */
void require_sound_job(const struct job *job);

void fuzz_tables(struct span input);
void fuzz_counters(struct span input);
void fuzz_process(struct span input);
void fuzz_command_line(struct span input);
void fuzz_meter(struct span input);
void fuzz_record(struct span input);
void fuzz_parts(struct span input);
void fuzz_series(struct span input);
void fuzz_config(struct span input);
void fuzz_sacct(struct span input);
void fuzz_nextflow(struct span input);
void fuzz_snakemake(struct span input);
void fuzz_gridengine(struct span input);
void fuzz_htcondor(struct span input);
void fuzz_pbs(struct span input);
void fuzz_cylc(struct span input);
void fuzz_quantities(struct span input);
void fuzz_job_files(struct span input);
void fuzz_inbox(struct span input);
void fuzz_gpu_variables(struct span input);
void fuzz_amd_files(struct span input);
void fuzz_hostlist(struct span input);
void fuzz_kill_notice(struct span input);
void fuzz_text(struct span input);
