/* The columns of sacct that jobmon knows. CPUTime is not one: it is time reserved, not used. */
#include "import/sacct/column.h"

#define JOBS_ONLY .is_for_jobs_only = true

static const struct sacct_column columns[] = {
    {"JobID", &sacct_id_kind, SACCT_ID},
    {"JobIDRaw", &sacct_raw_id_kind, SACCT_RAW_ID, JOBS_ONLY},
    {"JobName", &sacct_text_kind, SACCT_NAME, HOLDS_ANYTHING, JOBS_ONLY},
    {"Cluster", &sacct_text_kind, SACCT_CLUSTER},
    {"User", &sacct_text_kind, SACCT_USER, JOBS_ONLY},
    {"Account", &sacct_name_kind, SACCT_ACCOUNT, JOBS_ONLY},
    {"Partition", &sacct_name_kind, SACCT_PARTITION, HOLDS_PUNCTUATION, JOBS_ONLY},
    {"QOS", &sacct_name_kind, SACCT_QOS, JOBS_ONLY},
    {"NodeList", &sacct_text_kind, SACCT_NODE_LIST, HOLDS_PUNCTUATION},
    {"State", &sacct_state_kind, SACCT_STATE, HOLDS_PUNCTUATION},
    {"ExitCode", &sacct_exit_kind, SACCT_EXIT_STATUS, HOLDS_PUNCTUATION, JOBS_ONLY},
    {"Restarts", &sacct_count_kind, SACCT_RESTARTS, JOBS_ONLY},
    {"Submit", &sacct_instant_kind, SACCT_SUBMIT, HOLDS_PUNCTUATION, JOBS_ONLY},
    {"Start", &sacct_instant_kind, SACCT_START, HOLDS_PUNCTUATION},
    {"End", &sacct_instant_kind, SACCT_END, HOLDS_PUNCTUATION},
    {"Elapsed", &sacct_duration_kind, SACCT_ELAPSED, HOLDS_PUNCTUATION},
    {"ElapsedRaw", &sacct_seconds_kind, SACCT_ELAPSED},
    {"Timelimit", &sacct_duration_kind, SACCT_TIME_LIMIT, HOLDS_PUNCTUATION, JOBS_ONLY},
    {"TimelimitRaw", &sacct_minutes_kind, SACCT_TIME_LIMIT, JOBS_ONLY},
    {"AllocCPUS", &sacct_count_kind, SACCT_CPUS},
    {"NCPUS", &sacct_count_kind, SACCT_CPUS},
    {"ReqCPUS", &sacct_count_kind, SACCT_CPUS_ASKED, JOBS_ONLY},
    {"NNodes", &sacct_count_kind, SACCT_NODES},
    {"AllocNodes", &sacct_count_kind, SACCT_NODES},
    {"ReqNodes", &sacct_count_kind, SACCT_NODES_ASKED, JOBS_ONLY},
    {"NTasks", &sacct_count_kind, SACCT_TASKS},
    {"ReqMem", &sacct_request_kind, SACCT_MEMORY_ASKED, JOBS_ONLY},
    {"ReqTRES", &sacct_asked_kind, SACCT_MEMORY_ASKED, HOLDS_PUNCTUATION, JOBS_ONLY},
    {"AllocTRES", &sacct_granted_kind, SACCT_MEMORY_GRANTED, HOLDS_PUNCTUATION},
    {"MaxRSS", &sacct_size_kind, SACCT_TASK_MAX_RSS},
    {"AveRSS", &sacct_size_kind, SACCT_TASK_MEAN_RSS},
    {"TRESUsageInTot", &sacct_usage_kind, SACCT_STEP_RSS, HOLDS_PUNCTUATION},
    {"TotalCPU", &sacct_duration_kind, SACCT_TOTAL_CPU, HOLDS_PUNCTUATION},
    {"UserCPU", &sacct_duration_kind, SACCT_USER_CPU, HOLDS_PUNCTUATION},
    {"SystemCPU", &sacct_duration_kind, SACCT_SYSTEM_CPU, HOLDS_PUNCTUATION},
    {"AveCPU", &sacct_duration_kind, SACCT_TASK_MEAN_CPU, HOLDS_PUNCTUATION},
    {"ConsumedEnergyRaw", &sacct_energy_kind, SACCT_ENERGY, JOBS_ONLY},

    {"AdminComment", .content = HOLDS_ANYTHING},
    {"Comment", .content = HOLDS_ANYTHING},
    {"Constraints", .content = HOLDS_ANYTHING},
    {"Extra", .content = HOLDS_ANYTHING},
    {"Licenses", .content = HOLDS_ANYTHING},
    {"StdErr", .content = HOLDS_ANYTHING},
    {"StdIn", .content = HOLDS_ANYTHING},
    {"StdOut", .content = HOLDS_ANYTHING},
    {"SubmitLine", .content = HOLDS_ANYTHING},
    {"SystemComment", .content = HOLDS_ANYTHING},
    {"WorkDir", .content = HOLDS_ANYTHING},
    {"Flags", .content = HOLDS_PUNCTUATION},
    {"TRESUsageInAve", .content = HOLDS_PUNCTUATION},
    {"TRESUsageInMax", .content = HOLDS_PUNCTUATION},
    {"TRESUsageOutTot", .content = HOLDS_PUNCTUATION},
};

const struct sacct_column *sacct_column_find(struct span name)
{
    char letters[24];
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < sizeof letters; i++) {
        unsigned char byte = (unsigned char)name.start[i];
        bool is_padding = byte == ' ' || byte == '\t' || byte == 0xc2 || byte == 0xa0;
        if (!is_padding && byte != '_' && byte != '-' && byte != '"' && byte != '\'')
            letters[length++] = (char)byte;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(columns); i++) {
        if (span_equals_ignoring_case((struct span){letters, length}, columns[i].name))
            return &columns[i];
    }
    return NULL;
}
