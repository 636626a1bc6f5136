/* The printers that the table of syntaxes names, and what they share. Private to directives/. */
#pragma once

#include "analysis/directives/layout.h"

/* Where a batch system's options go: into a script, or into Cylc's [[[directives]]]. */
struct option_writer {
    FILE *out;
    const char *lead;    /* of an option's line */
    const char *comment; /* of a comment's */
    bool is_cylc;
};

/* A batch system that reads options from a script's comments. */
struct batch_syntax {
    const char *lead;
    /* All but the time, which Cylc asks for itself. */
    void (*print_hardware)(const struct option_writer *writer,
                           const struct resource_request *request);
    const char *time_option;
    const char *seconds; /* what follows HH:MM in the time */
};

extern const struct batch_syntax slurm_syntax, pbs_syntax, torque_syntax, gridengine_syntax,
    lsf_syntax;

/* The syntax of the batch system that the job ran under, or NULL if there is none for it. */
const struct batch_syntax *syntax_of_terms(const struct request_terms *terms);

/* That, or Slurm's for a job that is not known to have run under a batch system. */
const struct batch_syntax *likely_syntax_of_terms(const struct request_terms *terms);

void print_script_lines(const struct batch_syntax *syntax, const struct resource_request *request,
                        FILE *out);

void print_htcondor(const struct resource_request *request, FILE *out);

bool sets_cylc_task(const struct resource_request *request);
void print_cylc(const struct resource_request *request, FILE *out);

bool sets_nextflow_process(const struct resource_request *request);
void print_nextflow(const struct resource_request *request, FILE *out);

bool sets_rule_resources(const struct resource_request *request);
bool sets_rule_threads(const struct resource_request *request);
bool sets_rule_retries(const struct resource_request *request);
bool sets_rule_expressions(const struct resource_request *request);
void print_snakemake_resources(const struct resource_request *request, FILE *out);
void print_snakemake_threads(const struct resource_request *request, FILE *out);

/* The comment that names a request. */
void print_heading(const char *lead, const struct resource_request *request, FILE *out);

/* The same in an engine's file, which has one place for each name. False if no lines may follow. */
bool print_heading_by_name(const char *lead, const struct resource_request *request, bool name_fits,
                           FILE *out);
