/* The columns of sacct that jobmon knows. */
#pragma once

#include "import/sacct/cell.h"

/* Prints every column that matters, in the form that reads best: no two free texts in a row. */
#define SACCT_COMMAND                                                                          \
    "sacct --parsable2 --duplicates --starttime now-30days --format "                          \
    "JobID,JobIDRaw,Cluster,User,State,ExitCode,Start,End,Elapsed,Timelimit,NNodes,AllocCPUS," \
    "NodeList,NTasks,ReqMem,AllocTRES,MaxRSS,TotalCPU,TRESUsageInTot,Account,Partition,QOS,"   \
    "Comment,Submit,ConsumedEnergyRaw,JobName"

/* Its first column is JobID. */
extern const struct table_format sacct_format;
