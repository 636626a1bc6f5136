/* The columns of sacct that jobmon knows. */
#pragma once

#include "import/sacct/cell.h"

/* Prints every column that matters, in the form that reads best. */
#define SACCT_COMMAND                                                                          \
    "sacct --parsable2 --duplicates --starttime now-30days --format "                          \
    "JobID,JobIDRaw,Cluster,User,State,ExitCode,Start,End,Elapsed,Timelimit,NNodes,AllocCPUS," \
    "NodeList,NTasks,ReqMem,AllocTRES,MaxRSS,TotalCPU,TRESUsageInTot,Account,Partition,QOS,"   \
    "Submit,ConsumedEnergyRaw,JobName"

/* sacct quotes nothing, so a cell may hold the delimiter. */
enum sacct_content {
    HOLDS_NO_DELIMITER,
    HOLDS_PUNCTUATION, /* commas, colons and spaces, but no bar, tab or semicolon */
    HOLDS_ANYTHING,
};

struct sacct_column {
    const char *name;
    const struct sacct_kind *kind; /* NULL if it is not read */
    int target;
    enum sacct_content content;
    bool is_for_jobs_only; /* it is not read on a step's line */
};

/* By a header's name, in any case and with any spaces or underscores. NULL for any other. */
const struct sacct_column *sacct_column_find(struct span name);
