/* Reading sacct's output: its formats, its traps, and what spreadsheets make of it. */
#include "import/sacct/sacct.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "import/sacct/nodes.h"
#include "import/sacct/window.h"
#include "import/table/time.h"
#include "model/job_column.h"
#include "unit.h"

static char messages[16384];
static char shown[4096];

static void keep_message(void *context, const char *message)
{
    (void)context;
    text_append(messages, sizeof messages, "%s\n", message);
}

/* Adds a job's named columns to `shown`, with spaces between cells and a semicolon at the end. */
static int show_job(void *names, const struct job *job, struct error *error)
{
    (void)error;
    struct span name;
    for (struct span rest = span_of(names); span_split(&rest, ' ', &name);) {
        int column = job_column_find(name);
        assert_true(column >= 0);
        enum cell_type type = job_column((size_t)column)->type;
        union cell cell = job_get(job, (size_t)column);
        if (!cell_is_known(type, cell))
            text_append(shown, sizeof shown, "-");
        else if (type == CELL_TEXT)
            text_append(shown, sizeof shown, "%s", cell.text);
        else if (type == CELL_INSTANT_MS)
            text_append(shown, sizeof shown, "%s", format_instant(cell.integer).text);
        else if (cell_type_is_real(type))
            text_append(shown, sizeof shown, "%g", cell.real);
        else
            text_append(shown, sizeof shown, "%" PRId64, cell.integer);
        text_append(shown, sizeof shown, rest.start ? " " : ";");
    }
    return 0;
}

static int read_into(struct span text, const struct job_sink *sink)
{
    struct error error;
    messages[0] = shown[0] = '\0';
    struct input input = {{.memory = text}, {"in", &(struct warner){keep_message}}, sink};
    int result = input_read(&input, sacct_read, &error);
    if (result < 0)
        keep_message(NULL, error.text);
    return result;
}

/* `message` is part of what must be said; "" if nothing may be. */
static void check_said(const char *text, const char *columns, const char *expected,
                       const char *message)
{
    read_into(span_of(text), &(struct job_sink){show_job, (void *)columns});
    if (strcmp(shown, expected) != 0 || (message[0] ? !strstr(messages, message) : messages[0]))
        fail_msg("%s\nexpected '%s' and '%s'\n     got '%s' and '%s'", text, expected, message,
                 shown, messages);
}

static void check(const char *text, const char *columns, const char *expected)
{
    check_said(text, columns, expected, "");
}

static void set_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

TEST(memory_is_the_busiest_node_of_the_largest_step)
{
    check("JobID|MaxRSS|NTasks\n1||\n1.batch|6044K|1\n1.1|39538757K|1\n",
          "max_rss_bytes memory_source scope", "40487687168 sacct job;");
    check("JobID|MaxRSS|NTasks|NNodes|TRESUsageInTot\n1|||1|\n1.0|1G|4|1|cpu=00:00:01,mem=4G,vmem="
          "9G\n"
          "2|||2|\n2.0|1G|4|2|mem=4G\n3|||2|\n3.0|3G|4|2|mem=4G\n",
          "max_rss_bytes", "4294967296;2147483648;3221225472;");
    check("JobID|NodeList|TRESUsageInTot\n1|n[1-2]|\n1.0||mem=4G\n2|n[1-2]|\n2.batch||mem=4G\n",
          "max_rss_bytes", "2147483648;4294967296;");
    check("JobID|MaxRSS|AveRSS|NTasks|NNodes\n1||||1\n1.0|2M|1M|4|1\n2||||1\n2.0|2M||4|1\n",
          "max_rss_bytes scope", "4194304 job;2097152 partial;");
    check("JobID|MaxRSS\n1|\n1.0|1.50G\n2|\n2.0|900\n3|\n3.0|0\n4|\n4.0|16?\n5|2 GiB\n",
          "max_rss_bytes", "1610612736;900;-;-;2147483648;");
}

TEST(the_limit_is_for_one_node)
{
    check("JobID|ReqMem|NNodes|AllocCPUS\n1|16G|2|4\n2|10000Mn|2|4\n3|4Gc|2|4\n4|655G|1|4\n"
          "5|0|1|4\n6|0n|1|4\n7|0?|1|4\n8|4Gc|1|\n",
          "memory_limit_bytes", "8589934592;10485760000;8589934592;703300894720;-;-;-;-;");
    check("JobID|AllocTRES|ReqTRES\n1|billing=9,cpu=4,gres/gpumem=9G,mem=8G,node=2|cpu=2,mem=4G\n"
          "2||cpu=2,mem=4G,node=1\n",
          "cpus nodes memory_limit_bytes", "4 2 4294967296;2 1 4294967296;");
    check("JobID|ReqMem|NodeList\n1|16G|gpu[07-09],n1\n", "host nodes memory_limit_bytes",
          "gpu07 4 4294967296;");
    check_said("JobID|ReqMem|NNodes\n1|16G|two\n", "memory_limit_bytes", "-;", "NNodes 'two'");
}

TEST(cpu_time_is_used_time)
{
    check("JobID|CPUTimeRAW|CPUTime\n1|400|00:06:40\n", "cpu_time_ms cpu_source", "- -;");
    check("JobID|TotalCPU\n1|2-01:24:56\n2|01:09:48\n3|03:25.120\n4|00:00:00\n", "cpu_time_ms",
          "177896000;4188000;205120;-;");
    check("JobID|TotalCPU|TRESUsageInTot\n1|00:00:00|\n1.batch|00:00:00|cpu=00:00:45\n"
          "2|00:00:00|cpu=00:00:45\n3|00:10.004|\n3.batch|00:00.004|cpu=01:00:00\n3.0|00:10.000|\n"
          "4|00:10.500|\n4.batch|00:10.500|cpu=00:00:09\n",
          "cpu_time_ms", "45000;45000;3610000;10500;");
    check("JobID|UserCPU|SystemCPU\n1|00:03.000|00:01.500\n", "cpu_time_ms", "4500;");
    check("JobID|State|TotalCPU\n1|RUNNING|00:00:01\n", "cpu_time_ms", "-;");
    check("JobID|TotalCPU|Elapsed|AllocCPUS\n1|00:00:40|00:00:10|1\n2|00:00:40|00:00:00|1\n",
          "cpu_efficiency", "4;-;");
}

TEST(states_and_exit_codes)
{
    check("JobID|State|ExitCode\n1|TIMEOUT|0:0\n1.batch|CANCELLED|0:15\n2|FAILED|1:0\n"
          "2.0|OUT_OF_MEMORY|0:125\n3|CANCELLED by 1000|0:9\n4|COMPLETED|0:0\n"
          "4.0|OUT_OF_MEMORY|0:125\n5|OUT_OF_MEMORY|0:125\n6|NODE_FAIL|0:0\n7|RUNNING|0:0\n"
          "8|PREEMPTED|0:0\n9|cd|0:0\n",
          "state exit_status",
          "timeout -;oom 1;cancelled 137;succeeded 0;oom -;failed -;running -;cancelled -;"
          "succeeded 0;");
    check("JobID|Timelimit\n1|1-00:00:00\n2|UNLIMITED\n3|Partition_Limit\n", "time_limit_ms",
          "86400000;-;-;");
    check("JobID|TimelimitRaw|ElapsedRaw\n1|60|61\n", "time_limit_ms wall_ms", "3600000 61000;");
}

TEST(jobs_that_never_started_are_left_out)
{
    check("JobID|State|Start|Elapsed|NodeList\n1|PENDING|Unknown|00:00:00|None assigned\n"
          "2|CANCELLED by 5|None|00:00:00|None assigned\n"
          "3|CANCELLED by 5|2026-01-01T00:00:00|00:00:00|None assigned\n"
          "4_[1-9%2]|CANCELLED|2026-01-01T00:00:00|00:00:00|\n"
          "5|CANCELLED by 5|2026-01-01T00:00:00|00:00:00|n1\n",
          "job_id", "5;");
}

TEST(arrays_and_heterogeneous_jobs)
{
    check("JobID|JobIDRaw|MaxRSS\n120_3|125|\n120_3.batch|125.batch|1K\n120_30|126|\n7+0|7|\n"
          "7+0.0|7.0|2K\n7+1|8|\n7+1.0|8.0|3K\n9|9|\n9.0+1|9.0+1|4K\n",
          "job_id raw_job_id array_index max_rss_bytes",
          "120_3 125 3 1024;120_30 126 30 -;7+0 7 - 2048;7+1 8 - 3072;9 - - 4096;");
    check("JobIDRaw|MaxRSS\n125|\n125.0|1K\n", "job_id max_rss_bytes", "125 1024;");
    check("Cluster|JobID|MaxRSS\na|1|\nb|1|\na|1.0|1K\nb|1.0|2K\n", "cluster attempt max_rss_bytes",
          "a 1 1024;b 1 2048;");
}

#define REQUEUE_HEADER "JobID|State|Start|Elapsed|MaxRSS|TotalCPU\n"
#define FIRST_JOB "7|REQUEUED|2026-01-01T00:00:00|00:01:00||\n"
#define FIRST_STEP "7.batch|CANCELLED|2026-01-01T00:00:00|00:01:00|8K|00:00:08\n"
#define SECOND_JOB "7|COMPLETED|2026-01-01T00:03:00|00:01:00||\n"
#define SECOND_STEP "7.batch|COMPLETED|2026-01-01T00:03:01|00:00:59|4K|00:00:04\n"

static int check_requeued(void *count, const struct job *job, struct error *error)
{
    (void)error;
    *(int64_t *)count += job->attempt;
    assert_int_equal(job->state, job->attempt == 1 ? STATE_CANCELLED : STATE_SUCCEEDED);
    assert_int_equal(job->max_rss_bytes, job->attempt == 1 ? 8192 : 4096);
    assert_int_equal(job->totals[METRIC_CPU], job->attempt == 1 ? 8000 : 4000);
    return 0;
}

TEST(attempts_keep_their_own_steps_in_any_order)
{
    uint64_t seed = 7;
    const char *lines[] = {FIRST_JOB, FIRST_STEP, SECOND_JOB, SECOND_STEP};
    for (int round = 0; round < 100; round++) {
        char text[512];
        int64_t attempts = 0;
        size_t other = next_random(&seed) % 4;
        const char *moved = lines[other];
        lines[other] = lines[0];
        lines[0] = moved;
        TEXT_FORMAT(text, REQUEUE_HEADER "%s%s%s%s", lines[0], lines[1], lines[2], lines[3]);
        assert_int_equal(read_into(span_of(text), &(struct job_sink){check_requeued, &attempts}),
                         0);
        assert_int_equal(attempts, 1 + 2);
    }
}

TEST(repeats_and_reused_ids_are_no_requeues)
{
    check(REQUEUE_HEADER SECOND_JOB SECOND_STEP REQUEUE_HEADER SECOND_JOB SECOND_STEP,
          "attempt cpu_time_ms", "1 4000;");
    check(REQUEUE_HEADER "7|RUNNING|2026-01-01T00:03:00|00:00:05||\n" SECOND_JOB SECOND_STEP,
          "attempt state", "1 succeeded;");
    check("JobID|Start\n114|2020-01-01T00:00:00\n114|2026-01-01T00:00:00\n", "attempt", "1;1;");
    check("JobID|Restarts\n1|2\n", "attempt", "3;");
}

static int show_job_seven(void *names, const struct job *job, struct error *error)
{
    return strcmp(job->job_id, "7") == 0 ? show_job(names, job, error) : 0;
}

static int read_with_gap(const char *before, int jobs_between, const char *after)
{
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    fprintf(out, REQUEUE_HEADER "%s", before);
    for (int i = 0; i < jobs_between; i++)
        fprintf(out, "%d|COMPLETED||||\n", 100 + i);
    fputs(after, out);
    assert_int_equal(fclose(out), 0);
    return read_into((struct span){text, length},
                     &(struct job_sink){show_job_seven, "attempt max_rss_bytes"});
}

TEST(lines_far_apart)
{
    assert_int_equal(read_with_gap(FIRST_JOB, SACCT_WINDOW_JOBS - 2, FIRST_STEP), 0);
    assert_string_equal(shown, "1 8192;");
    assert_int_equal(read_with_gap(FIRST_JOB FIRST_STEP, SACCT_WINDOW_JOBS + 9, SECOND_JOB), 0);
    assert_string_equal(shown, "1 8192;2 -;");
    assert_int_equal(read_with_gap(FIRST_JOB, SACCT_WINDOW_JOBS + 9, FIRST_STEP), 1);
    assert_non_null(strstr(messages, "job 7 has steps, but no line of its own"));
}

TEST(times_are_local)
{
    set_zone("CET-1CEST,M3.5.0,M10.5.0/3");
    check("JobID|Start\n1|2025-10-26T01:30:00\n2|2025-10-26T02:30:00\n3|2025-10-26T03:30:00\n"
          "4|1761435000\n5|2025-10-26T01:30:00+02:00\n6|2025/10/26 1:30:00\n",
          "started",
          "2025-10-25T23:30:00Z;2025-10-26T00:30:00Z;2025-10-26T02:30:00Z;2025-10-25T23:30:00Z;"
          "2025-10-25T23:30:00Z;2025-10-25T23:30:00Z;");
    check("JobID|Start|End|Elapsed\n1|2025-10-26T02:30:00|2025-10-26T03:30:00|01:00:00\n"
          "2|2025-10-26T02:30:00|2025-10-26T03:30:00|02:00:00\n"
          "3|2025-10-26T01:30:00|2025-10-26T03:30:00|\n",
          "started wall_ms",
          "2025-10-26T01:30:00Z 3600000;2025-10-26T00:30:00Z 7200000;"
          "2025-10-25T23:30:00Z 10800000;");

    /* The kept midnights agree with the plain parser. */
    static struct midnights midnights;
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        int64_t instant_ms = (1600000000 + (int64_t)(next_random(&seed) % 200000000)) * SECOND_MS;
        struct label text = format_local_instant(instant_ms, "%Y-%m-%dT%H:%M:%S");
        int64_t quick_ms;
        assert_int_equal(parse_history_instant(span_of(text.text), &midnights, &quick_ms), 0);
        assert_int_equal(parse_instant_ms(span_of(text.text), &instant_ms), 0);
        assert_int_equal(quick_ms, instant_ms);
    }
    set_zone("UTC");
}

TEST(any_delimiter_and_dress)
{
    static const char *const forms[] = {
        "JobID|JobName|State\n1|a b|FAILED\n",
        "JobID|JobName|State|\n1|a b|FAILED|\n",
        "STATE\tjob_name\tJob ID\nFAILED\ta b\t1",
        "JobID;JobName;State\r\n1;a b;FAILED\r\n;;\r\n",
        "JobID|State|JobName  \n1|FAILED|a b  \n",
        "JobID|||JobName|||State\n1|||a b|||FAILED\n",
        "JobID<SEP>JobName<SEP>State\n1<SEP>a b<SEP>FAILED\n",
        "Account@JobID@JobName@State\nx@1@a b@FAILED\n",
        "JobID JobName State\n1 a b FAILED\n",
        "JobID | JobName | State\n 1 | a b | FAILED\n",
        "\"JobID\",\"JobName\",\"State\"\n\"1\",\"a b\",\"FAILED\"\n",
        ",JobID,JobName,State,,\n0,1,a b,FAILED,,\n",
        "JobID|JobName|State,,\n1|a b|FAILED,,\n",
        "JobID|JobName|State\n\"1|a b|FAILED\"\n",
        "sep=,\nJobs of May\n\nJobID,JobName,State\n\n1,a b,FAILED\n",
        "JobID     JobName    State \n------ ---------- -------- \n1             a b   FAILED \n",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++)
        check(forms[i], "job_id name state", "1 a b failed;");
    check("JobID|State\n1|FAILED\nState,JobID\nTIMEOUT,2\n", "job_id state", "1 failed;2 timeout;");
}

TEST(a_name_stays_whole)
{
    check("JobID|JobName|State\n1|a|b||c|FAILED\n1.0|x|y|FAILED\n2|\"q\"|FAILED\n3|\"a|FAILED\n"
          "4|two\nlines|FAILED\n5|None|FAILED\n",
          "name state", "a|b||c failed;\"q\" failed;\"a failed;two\nlines failed;None failed;");
    check("JobName|JobID|State\na|2|1|FAILED\n", "job_id name", "1 a|2;");
    check("JobID|State|JobName|\n1|FAILED|a|b|\n2|FAILED|a||\n", "name", "a|b;a|;");
    check("JobID|JobName|State|Constraints\n1|a|b|FAILED|x|y\n", "name state", "a|b failed;");
    check("JobID|JobName|WorkDir\n1|a|b|/home\n", "name", "a|b;");
    check("JobID,JobName,State\n1,\"a,\"\"b\"\"\nc\",FAILED\n", "name", "a,\"b\"\nc;");
    check("JobID,JobName,AllocTRES,State\n1,a,cpu=2,mem=1K,node=1,FAILED\n",
          "name cpus memory_limit_bytes state", "a 2 1024 failed;");
    check("JobID,JobName,NodeList,ReqTRES\n1,a,n[1,3],billing=1,cpu=2\n", "name nodes", "a 2;");
    check_said("JobID|JobName|Comment|State\n1|a|b|c|FAILED\n", "name state", "- failed;",
               "in:2: several cells may hold '|'");
}

TEST(damage_is_named_and_the_rest_loads)
{
    check_said("JobID|Elapsed|State\n1|soon|FAILED\n", "wall_ms state", "- failed;",
               "in:2: Elapsed 'soon' is not a duration");
    check_said("JobID|JobName|State\n1|cut\n2|b|FAILED\n", "job_id name", "2 b;",
               "in:2: expected 3 cells, not 2");
    check_said("JobID|State\n1|FAILED|x\n2|FAILED\n", "job_id", "2;",
               "in:2: expected 2 cells, not 3");
    check_said("JobID|State\nTotal|\n2|FAILED\n", "job_id", "2;", "in:2: JobID 'Total'");
    check_said("JobID|MaxRSS\n1|\n1.batch|1K\n1.0|9X\n", "max_rss_bytes", "-;", "in:4: MaxRSS");
    check_said("JobID|MaxRSS\n1|\n1.batch|1K\n1.0\n", "max_rss_bytes", "-;",
               "in:4: expected 2 cells");
    check_said("JobID|UserCPU\n1|99999999-00:00:00\n", "cpu_time_ms", "-;", "in:2: UserCPU");
    check_said("JobID|MaxRSS\n1|99999999999999999999K\n", "max_rss_bytes", "-;", "in:2: MaxRSS");
}

TEST(a_spreadsheet_is_never_silently_misread)
{
    static const char *const cells[][3] = {
        {"MaxRSS", "1.2E+09", "max_rss_bytes"},
        {"MaxRSS", "1,5G", "max_rss_bytes"},
        {"MaxRSS", "1.234", "max_rss_bytes"},
        {"ElapsedRaw", "1.200", "wall_ms"},
        {"Elapsed", "1:09:48 AM", "wall_ms"},
        {"Elapsed", "0.0484", "wall_ms"},
        {"Start", "01/02/2026 08:00", "started"},
        {"Start", "46023.33", "started"},
        {"Start", "2026-01-02", "started"},
        {"Start", "1.77E+09", "started"},
        {"Start", "2026-01-02 8:00:00 PM", "started"},
        {"Start", "2026-02-30T08:00:00", "started"},
        {"ExitCode", "2:05", "exit_status"},
        {"ExitCode", "0.0868", "exit_status"},
        {"AllocCPUS", "1,024", "cpus"},
        {"State", "OUT_OF_ME+", "state"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cells); i++) {
        char text[128];
        TEXT_FORMAT(text, "JobID;%s\n1;%s\n", cells[i][0], cells[i][1]);
        check_said(text, cells[i][2], "-;", cells[i][1]);
    }
    check_said("JobID,State\n1.23E+07,FAILED\n", "job_id", "", "JobID '1.23E+07'");
    check("JobID,ExitCode,Elapsed,AllocCPUS\n1,01:00,1:09:48,4.0\n2,0:09,49:24:56,1K\n",
          "exit_status wall_ms cpus", "1 4188000 4;137 177896000 1024;");
    check("JobID;Start\n1;02.01.2026 08:00:01\n", "started", "2026-01-02T08:00:01Z;");
    check_said("JobID,MaxRSS\n1,0.01G\n", "max_rss_bytes", "10737418;", "rounded");
    check_said("JobID,TotalCPU\n1,03:25.1\n", "cpu_time_ms", "205100;",
               "in:2: values have lost digits");
    check_said("JobID,Start\n1,2026-01-02 08:00\n", "started", "2026-01-02T08:00:00Z;", "rounded");
    check_said("JobID,Start,End,Elapsed\n1,2026-01-02 08:00:00,2026-01-02 09:09:48,01:09\n",
               "wall_ms", "-;", "Elapsed '01:09'");
    check_said("JobID,MaxRSS\n12,\n12.batch,1K\n12,9K\n12.1,2K\n", "job_id max_rss_bytes",
               "12 9216;", "in:4: a second line with its job's id");
}

TEST(what_is_no_export_is_refused_with_the_command)
{
    static const char *const inputs[][2] = {
        {"", "in: it is empty"},
        {"1|a|FAILED\n", "in: no header line has the column 'JobID'"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++) {
        check_said(inputs[i][0], "job_id", "", inputs[i][1]);
        assert_non_null(strstr(messages, "sacct --parsable2 --duplicates"));
    }
}

static int refuse_job(void *context, const struct job *job, struct error *error)
{
    (void)job;
    ++*(int *)context;
    return error_set(error, ENOSPC, "full");
}

TEST(a_failing_sink_stops_the_import)
{
    int calls = 0;
    assert_int_equal(read_into(span_of("JobID\n1\n2\n"), &(struct job_sink){refuse_job, &calls}),
                     -ENOSPC);
    assert_int_equal(calls, 1);
}

TEST(node_lists)
{
    static const struct {
        const char *list, *first;
        int64_t count;
    } cases[] = {
        {"n1", "n1", 1},
        {"n[001-004,009]", "n001", 5},
        {"r[1-2]n[3-5]x,a,b", "r1n3x", 8},
        {"None assigned", "", UNKNOWN},
        {"n[1-", "", UNKNOWN},
        {"n[2-1]", "", UNKNOWN},
        {"", "", UNKNOWN},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        char first[16];
        assert_int_equal(sacct_read_nodes(span_of(cases[i].list), first, sizeof first),
                         cases[i].count);
        assert_string_equal(first, cases[i].first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_the_busiest_node_of_the_largest_step),
        cmocka_unit_test(the_limit_is_for_one_node),
        cmocka_unit_test(cpu_time_is_used_time),
        cmocka_unit_test(states_and_exit_codes),
        cmocka_unit_test(jobs_that_never_started_are_left_out),
        cmocka_unit_test(arrays_and_heterogeneous_jobs),
        cmocka_unit_test(attempts_keep_their_own_steps_in_any_order),
        cmocka_unit_test(repeats_and_reused_ids_are_no_requeues),
        cmocka_unit_test(lines_far_apart),
        cmocka_unit_test(times_are_local),
        cmocka_unit_test(any_delimiter_and_dress),
        cmocka_unit_test(a_name_stays_whole),
        cmocka_unit_test(damage_is_named_and_the_rest_loads),
        cmocka_unit_test(a_spreadsheet_is_never_silently_misread),
        cmocka_unit_test(what_is_no_export_is_refused_with_the_command),
        cmocka_unit_test(a_failing_sink_stops_the_import),
        cmocka_unit_test(node_lists),
    };
    set_zone("UTC");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
