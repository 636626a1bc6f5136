/* The table of histories that can be imported. */
#include "import/history.h"

#include "import/cylc/run.h"
#include "import/sacct/sacct.h"

const struct history_source history_sources[] = {
    {"sacct", "FILE", "the output of sacct --parsable2; - is standard input", sacct_read_file,
     NULL},
    {"cylc", "RUN_DIR", "a Cylc run: its log/db, and the job folders under log/job", cylc_read_run,
     "log/job"},
    {0},
};
