/* The HTML report: takes jobs and some of their series, then writes one self-contained page. */
#pragma once

#include "model/finding.h"
#include "model/job_detail.h"
#include "model/job_filter.h"

/* Together they keep the file under 18 MB, which is 25 MB as a mail's attachment. */
enum {
    HTML_MAX_JOBS = 100000,
    HTML_MAX_JOB_BYTES = 14 * 1000 * 1000,
    HTML_MAX_SERIES = 1000,
    HTML_MAX_SERIES_BYTES = 3 * 1000 * 1000,
};

/* What a job adds to the totals of `report --by`. NAN adds nothing. */
struct html_hours {
    double reserved, unused;
};

struct html_job {
    const struct job *job;
    const struct findings *findings;
    const char *remark; /* above the findings, or in their place; may be NULL */
    bool is_covered;    /* a step whose whole job has a row too */
    struct html_hours cores, gib, gpus;
};

/* What the page says about itself. */
struct html_summary {
    const struct job_filter *filter;
    int64_t matching; /* jobs, whether or not there was room for them */
    int64_t made_ms;
    size_t series_points; /* the most that a series was allowed */
    bool has_every_series;
};

struct html_report;

/* NULL if memory ran out. */
struct html_report *html_report_new(void);
void html_report_free(struct html_report *report);

bool html_has_room_for_job(const struct html_report *report);
bool html_has_room_for_series(const struct html_report *report);

/* Add the latest job first. */
int html_add_job(struct html_report *report, const struct html_job *job, struct error *error);
/* For the job that was added at `index`, from 0. Its findings and remark replace the earlier ones.
 */
int html_add_series(struct html_report *report, size_t index, const struct job_detail *detail,
                    const struct findings *findings, const char *remark, struct error *error);

int html_write(const struct html_report *report, const struct html_summary *summary, FILE *out,
               struct error *error);
