/* Something that a person should know about a job, in plain words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Of one job, which keeps its gravest. There may be any number of kinds. */
enum {
    FINDINGS_MAX = 16
};

struct finding {
    const char *kind;   /* a stable name for scripts, such as "oom" */
    const char *title;  /* two or three words, for a list */
    bool is_failure;    /* it ended or stopped the job, rather than wasting something */
    char evidence[800]; /* what happened, with the figures */
    char remedy[300];   /* what to do */
};

/* What a site has changed about one kind. Zeroed, nothing. */
struct finding_setting {
    bool is_disabled;
    bool has_threshold;
    double threshold;
};

struct finding_settings {
    struct finding_setting *kinds; /* by the kind's number; NULL if nothing was changed */
};

/* The gravest first. */
struct findings {
    struct finding items[FINDINGS_MAX];
    size_t count;
};
