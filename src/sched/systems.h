/* The readers that the scheduler table names, and what they share. Private to sched/. */
#pragma once

#include "model/job_column.h"

void slurm_read_path(struct span path, struct job *job);
bool slurm_read_environment(struct job *job);
enum watched_process slurm_read_step(struct span below);

void pbs_read_path(struct span path, struct job *job);
bool pbs_read_environment(struct job *job);
bool torque_read_environment(struct job *job);

void lsf_read_path(struct span path, struct job *job);
bool lsf_read_environment(struct job *job);

void gridengine_read_path(struct span path, struct job *job);
bool gridengine_read_environment(struct job *job);
int64_t gridengine_attempt_start_ms(void);
/* Grid Engine counts only slots. An environment such as openmpi or orte has a rank in each. */
bool gridengine_slots_are_ranks(const struct job *job);

void flux_read_path(struct span path, struct job *job);
bool flux_read_environment(struct job *job);

bool htcondor_read_environment(struct job *job);

void container_read_path(struct span path, struct job *job);
void systemd_read_path(struct span path, struct job *job);

bool cylc_read_environment(struct job *job);
bool nextflow_read_environment(struct job *job);
bool snakemake_read_environment(struct job *job);

/* NULL if it is unset or empty. */
const char *variable_text(const char *name);
/* UNKNOWN unless it is a whole number from `lowest` to 2^32. Arithmetic on it cannot overflow. */
int64_t variable_count(const char *name, int64_t lowest);
int64_t bounded_count(struct span text, int64_t lowest);
/* Leaves the field alone if the variable is unset or empty. */
void variable_copy(char *field, size_t size, const char *name);
/* The same for a column of text, or of a whole number from 1. */
void variable_read_column(const char *name, struct job *job, enum column_id column);
#define VARIABLE_COPY(array, name) variable_copy(array, sizeof(array), name)
#define SPAN_COPY(array, span) span_copy(array, sizeof(array), span)

/* The content of a scheduler's file, for the caller to free; or NULL. `length` may be NULL. */
char *job_file(const char *path, size_t *length);
/* The same for the file that a variable names. */
char *variable_file(const char *name);

/* The value in the first line `NAME = VALUE` of a file's text, in any case; or nothing. */
struct span setting_text(struct span text, const char *name);

/* The lower of those that are known. */
int64_t lowest_known(int64_t a, int64_t b);

/* A count of CPUs as the job holds it: NAN for UNKNOWN. */
double cpus_of(int64_t count);

/* Whether `id` starts with the same number as the job's id, or the job has none yet. */
bool id_agrees(const struct job *job, const char *id);

struct span path_parent(struct span path);
struct span path_name(struct span path);
/* The text before the first `separator`, or all of it. */
struct span text_before(struct span text, char separator);
/* The text after the first `separator`, or nothing. */
struct span text_after(struct span text, char separator);
/* Drops `suffix` from the text and returns true, if it is there. */
bool text_drop_suffix(struct span *text, const char *suffix);
