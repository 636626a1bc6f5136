/* The few lines that say what a job used: for `run`, and for --summary. */
#pragma once

#include "model/finding.h"
#include "model/job_detail.h"
#include "run/child.h"

enum {
    SUMMARY_TEXT_SIZE = 16384
};

struct summary {
    const struct job *job;
    const struct series *series;
    const struct part_list *parts;  /* or NULL */
    const struct child_exit *child; /* how the command of `run` ended; else NULL */
    const char *show_operand;       /* what `show` finds the job by, or "" */
};

/* Unknown figures are left out. */
void summary_format(const struct summary *summary, const struct finding_settings *settings,
                    char text[SUMMARY_TEXT_SIZE]);
