/* Fills a database for tests and benchmarks, through the same writer as `jobmon load`. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "model/job_column.h"
#include "spool/files.h"
#include "spool/record.h"
#include "store/writer.h"

static const char usage[] =
    "usage: fill-store DATABASE <LINES\n"
    "       fill-store DATABASE COUNT [SEED [POINTS]]\n"
    "In place of DATABASE, a path that ends in a slash gets a job folder for each job, named by "
    "its\n"
    "source_id, or else ID-ATTEMPT-HOST. A finished job's end_reason is then stop by default.\n"
    "A line is one monitor's job, as words separated by spaces. In values, \\xNN is any byte.\n"
    "  COLUMN=VALUE     any column; sizes may read 2G, times 90s, and started is a date or age\n"
    "  tag:KEY=VALUE    snapshot=TEXT\n"
    "  series=POINTS    a made-up series that ends at the job's figures\n"
    "  first_sample=TIME first_cpu=TIME  its first point, if CPU time is not to grow from 0\n"
    "  from=import      an imported job; from=foreign: another user's folder\n"
    "Lines with one job_id merge as they would in a load. The default id is the line's number.\n"
    "COUNT makes that many plausible jobs, which end before 2026. With POINTS each has a series.\n";

static uint64_t next_random(uint64_t *seed)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static double between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * (double)(next_random(seed) >> 11) / 0x1p53;
}

struct series_shape {
    int64_t points, first_sample_ms, first_cpu_ms;
};

/* Memory climbs to its peak two thirds of the way in, and each total grows evenly. Time
 * without samples lies in the middle. */
static int make_series(struct job_detail *detail, struct series_shape shape, struct error *error)
{
    int64_t points = shape.points;
    const struct job *job = &detail->job;
    int64_t wall_ms = is_known(job->wall_ms) ? job->wall_ms : points * SECOND_MS;
    int64_t peak_point = (2 * points + 2) / 3;
    struct series_point first = {shape.first_sample_ms};
    sample_set(&first.sample, METRIC_CPU, shape.first_cpu_ms * 1000);
    if (shape.first_sample_ms && series_append(&detail->series, &first) < 0)
        return error_no_memory(error);
    wall_ms -= first.offset_ms;
    for (int64_t i = 1; i <= points; i++) {
        struct series_point point = {.offset_ms = first.offset_ms + wall_ms / points * i +
                                                  wall_ms % points * i / points};
        double level = i <= peak_point ? MIN(0.2 + 2.0 * (double)i / (double)points, 0.9) : 0.7;
        level = i == peak_point ? 1 : level - 0.02 * (double)(i % 3);
        for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++) {
            int64_t total = metric == METRIC_RSS ? job->max_rss_bytes : job->totals[metric];
            double share = metrics[metric].fold == FOLD_PEAK ? level : (double)i / (double)points;
            if (metrics[metric].series.type == CELL_DURATION_MS ||
                metrics[metric].series.type == CELL_ENERGY_J)
                share *= 1000;
            if (is_known(total))
                sample_set(&point.sample, metric, (int64_t)MIN((double)total * share, 0x1p62));
        }
        int64_t gap_ms = job->totals[METRIC_UNSAMPLED];
        if (gap_ms > 0)
            point.sample.values[METRIC_UNSAMPLED] =
                MIN(MAX(point.offset_ms - (wall_ms - gap_ms) / 2, 0), gap_ms) * 1000;
        if (shape.first_cpu_ms)
            point.sample.values[METRIC_CPU] += shape.first_cpu_ms * 1000 * (points - i) / points;
        if (series_append(&detail->series, &point) < 0)
            return error_no_memory(error);
    }
    return 0;
}

/* One of the two is set. */
struct destination {
    struct store_writer *writer;
    const char *spool;
};

static int put_file(int dir_fd, const char *name, const void *content, size_t length)
{
    AUTO_CLOSE int fd = folder_file_put(dir_fd, name, content, length);
    return MIN(fd, 0);
}

static int put_number_file(int dir_fd, const char *name, int64_t value)
{
    char text[32];
    TEXT_FORMAT(text, "%" PRId64 "\n", value);
    return is_known(value) ? put_file(dir_fd, name, text, strlen(text)) : 0;
}

static int put_files(int dir_fd, const struct job_detail *detail)
{
    const struct job *job = &detail->job;
    struct monitor_status status;
    monitor_status_clear(&status);
    status.updated_ms =
        is_known(job->started_ms) ? add_known(job->started_ms, job->wall_ms) : clock_realtime_ms();
    if (job->state == STATE_RUNNING) {
        status.rss_bytes = job->max_rss_bytes;
        status.cpu_millicores = job->wall_ms > 0 && is_known(job->totals[METRIC_CPU])
                                    ? job->totals[METRIC_CPU] * 1000 / job->wall_ms
                                    : UNKNOWN;
    }
    AUTO_CLOSE int fd = draft_create(dir_fd, RECORD_FILE);
    int result = fd < 0 ? fd : draft_publish(dir_fd, RECORD_FILE, record_write(fd, job, &status));
    /* As a monitor would have left it. */
    struct timespec written = {.tv_sec = status.updated_ms / SECOND_MS};
    if (result == 0 && job->end_reason && futimens(fd, (struct timespec[]){written, written}) < 0)
        result = -errno;
    if (result == 0)
        result = put_number_file(dir_fd, MAX_RSS_FILE, job->max_rss_bytes);
    if (result == 0)
        result = put_number_file(dir_fd, CPU_TIME_FILE, job->totals[METRIC_CPU]);
    if (result == 0 && detail->snapshot)
        result = put_file(dir_fd, SNAPSHOT_FILE, detail->snapshot, strlen(detail->snapshot));
    if (result < 0 || !detail->series.count)
        return result;
    AUTO_FREE unsigned char *bytes = NULL;
    ssize_t length = series_encode(&detail->series, &bytes);
    return length < 0 ? (int)length : put_file(dir_fd, SERIES_FILE, bytes, (size_t)length);
}

static int write_folder(const char *spool, struct job_detail *detail, struct error *error)
{
    struct job *job = &detail->job;
    if (!job->source_id[0])
        TEXT_FORMAT(job->source_id, "%s-%" PRId64 "-%s", job->job_id, MAX(job->attempt, 1),
                    job->host[0] ? job->host : "host");
    if (job->state != STATE_RUNNING && !job->end_reason)
        job->end_reason = END_STOP;
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%s%s", spool, job->source_id);
    int result = file_make_directories(path, 0755);
    AUTO_CLOSE int dir_fd = result < 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (result == 0)
        result = dir_fd < 0 ? -errno : put_files(dir_fd, detail);
    return result < 0 ? error_system(error, result, "%s", path) : 0;
}

static int put_monitor(const struct destination *to, struct job_detail *detail,
                       struct series_shape shape, bool is_foreign, struct error *error)
{
    static int64_t serial;
    int result = make_series(detail, shape, error);
    if (result < 0 || to->spool)
        return result < 0 ? result : write_folder(to->spool, detail, error);
    char path[80];
    TEXT_FORMAT(path, "/made-up/%" PRId64 "-%d-%" PRId64, clock_realtime_ms(), getpid(), serial++);
    struct folder_origin origin = {.path = path, .is_foreign = is_foreign};
    return store_put_folder(to->writer, detail, &origin, error);
}

static void unescape(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (text[0] == '\\' && text[1] == 'x' && text[2] && text[3]) {
            *out++ = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += 3;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

static bool set_column(struct job *job, const char *name, const char *value)
{
    int column = job_column_find(span_of(name));
    if (column < 0 || job_column_is_derived((size_t)column))
        return false;
    if (!value[0])
        return true;
    enum cell_type type = job_column((size_t)column)->type;
    struct span text = span_of(value);
    union cell cell = {.text = value};
    int result = 0;
    if (cell_type_is_real(type))
        result = parse_decimal(text, &cell.real);
    else if (type != CELL_TEXT)
        result = parse_count(text, &cell.integer);
    if (result < 0 && type == CELL_BYTES)
        result = parse_size_bytes(text, &cell.integer);
    else if (result < 0 && type == CELL_DURATION_MS)
        result = parse_duration_ms(text, &cell.integer);
    else if (result < 0 && type == CELL_INSTANT_MS)
        result = parse_instant_or_age_ms(text, &cell.integer);
    return result == 0 && job_set(job, (size_t)column, cell);
}

static int put_line(const struct destination *to, char *line, struct job_detail *detail,
                    struct error *error)
{
    const char *from = "";
    struct series_shape shape = {0};
    for (char *word = strtok(line, " \t\n"); word; word = strtok(NULL, " \t\n")) {
        char *value = strchr(word, '=');
        if (!value)
            return error_set(error, EINVAL, "'%s' is not NAME=VALUE", word);
        *value++ = '\0';
        unescape(word);
        unescape(value);
        bool is_good = true;
        if (strcmp(word, "from") == 0)
            from = value;
        else if (strcmp(word, "series") == 0)
            is_good = parse_count(span_of(value), &shape.points) == 0;
        else if (strcmp(word, "first_sample") == 0)
            is_good = parse_duration_ms(span_of(value), &shape.first_sample_ms) == 0;
        else if (strcmp(word, "first_cpu") == 0)
            is_good = parse_duration_ms(span_of(value), &shape.first_cpu_ms) == 0;
        else if (strcmp(word, "snapshot") == 0)
            is_good = !detail->snapshot && (detail->snapshot = strdup(value));
        else if (strncmp(word, "tag:", 4) == 0)
            is_good = tags_set(&detail->job.tags, span_of(word + 4), span_of(value), error) == 0;
        else
            is_good = set_column(&detail->job, word, value);
        if (!is_good)
            return error_set(error, EINVAL, "cannot set %s to '%s'", word, value);
    }
    if (to->writer && strcmp(from, "import") == 0)
        return store_put_import(to->writer, &detail->job, NULL, error);
    return put_monitor(to, detail, shape, strcmp(from, "foreign") == 0, error);
}

static int put_lines(const struct destination *to, struct error *error)
{
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    for (int number = 1; getline(&line, &size, stdin) >= 0; number++) {
        if (!span_trim(span_of(line)).length)
            continue;
        struct job_detail detail;
        job_detail_clear(&detail);
        TEXT_FORMAT(detail.job.job_id, "%d", number);
        int result = put_line(to, line, &detail, error);
        job_detail_free(&detail);
        if (result < 0)
            return error_wrap(error, result, "line %d", number);
    }
    return 0;
}

static const struct kind {
    const char *name;
    double memory_gib, limit_gib, minutes, limit_minutes, cpus, busy;
} kinds[] = {
    {"forecast", 21, 32, 95, 180, 16, 0.92},    {"assimilate", 44, 48, 38, 60, 32, 0.71},
    {"postprocess", 1.2, 16, 12, 120, 8, 0.13}, {"align-reads", 9, 12, 150, 180, 8, 0.85},
    {"call-variants", 5, 64, 55, 480, 4, 0.55}, {"train", 27, 40, 410, 720, 12, 0.64},
    {"fetch-data", 0.15, 4, 6, 60, 1, 0.06},    {"plot", 0.7, 2, 1.5, 10, 1, 0.95},
    {"mesh", 13, 24, 24, 60, 2, 0.49},          {"archive", 0.3, 1, 33, 120, 1, 0.21},
};

static void make_outcome(struct job *job, uint64_t *seed)
{
    double luck = between(seed, 0, 1);
    job->state = STATE_SUCCEEDED;
    job->exit_status = job->totals[METRIC_OOM_KILLS] = 0;
    if (job->max_rss_bytes >= job->memory_limit_bytes) {
        job->max_rss_bytes = job->memory_limit_bytes;
        job->state = STATE_OOM;
        job->exit_status = 137;
        job->totals[METRIC_OOM_KILLS] = 1;
        job->oom_limit = OOM_LIMIT_JOB;
    } else if (job->wall_ms >= job->time_limit_ms) {
        job->wall_ms = job->time_limit_ms;
        job->state = STATE_TIMEOUT;
        job->exit_status = 143;
    } else if (luck < 0.04) {
        job->wall_ms /= 4;
        job->state = luck < 0.03 ? STATE_FAILED : STATE_CANCELLED;
        job->exit_status = luck < 0.03 ? 1 : 143;
    }
}

static void make_job(struct job *job, int64_t number, int64_t count, uint64_t *seed)
{
    const int64_t end_ms = INT64_C(1767139200000);
    size_t index = next_random(seed) % ARRAY_LENGTH(kinds);
    const struct kind *kind = &kinds[index];
    int64_t age_ms = (count - number) * MIN(90 * DAY_MS / count, HOUR_MS);
    TEXT_FORMAT(job->job_id, "%" PRId64, 100001 + number);
    TEXT_COPY(job->name, kind->name);
    TEXT_COPY(job->scheduler, "slurm");
    TEXT_COPY(job->cluster, "main");
    TEXT_FORMAT(job->user, "user%zu", index % 4 + 1);
    TEXT_FORMAT(job->host, "node%02d", (int)(next_random(seed) % 24) + 1);
    tags_add(&job->tags, number < count / 2 ? "version=1" : "version=2", NULL);
    job->started_ms = end_ms - age_ms;
    job->wall_ms = (int64_t)(kind->minutes * between(seed, 0.75, 1.25) * MINUTE_MS);
    job->time_limit_ms = (int64_t)(kind->limit_minutes * MINUTE_MS);
    job->max_rss_bytes = (int64_t)(kind->memory_gib * between(seed, 0.85, 1.12) * GIB);
    job->memory_limit_bytes = (int64_t)(kind->limit_gib * GIB);
    job->cpus = kind->cpus;
    job->nodes = job->nodes_seen = 1;
    job->stalled_ms = 0;
    job->scope = SCOPE_JOB;
    job->memory_source = job->cpu_source = SOURCE_CGROUP_V2;
    make_outcome(job, seed);
    job->totals[METRIC_RSS] = job->max_rss_bytes;
    job->totals[METRIC_CPU] =
        (int64_t)((double)job->wall_ms * kind->cpus * kind->busy * between(seed, 0.9, 1.05));
}

static int put_made_up(const struct destination *to, const int64_t numbers[3], struct error *error)
{
    int64_t count = numbers[0];
    uint64_t seed = (uint64_t)numbers[1];
    int64_t points = numbers[2];
    int result = 0;
    for (int64_t number = 0; result == 0 && number < count; number++) {
        struct job_detail detail;
        job_detail_clear(&detail);
        make_job(&detail.job, number, count, &seed);
        result = points || to->spool
                     ? put_monitor(to, &detail, (struct series_shape){points}, false, error)
                     : store_put_import(to->writer, &detail.job, NULL, error);
        job_detail_free(&detail);
    }
    return result;
}

int main(int argc, char **argv)
{
    int64_t numbers[3] = {0, 1, 0};
    bool is_usable = argc >= 2 && argc <= 5 && argv[1][0] != '-';
    for (int i = 2; is_usable && i < argc; i++)
        is_usable = parse_count(span_of(argv[i]), &numbers[i - 2]) == 0;
    if (!is_usable) {
        fputs(usage, stderr);
        return 2;
    }
    struct error error;
    struct store *store = NULL;
    struct destination to = {0};
    int result = 0;
    if (argv[1][0] && argv[1][strlen(argv[1]) - 1] == '/')
        to.spool = argv[1];
    else if ((result = store_open(&store, argv[1], STORE_WRITE, &error)) == 0)
        result = store_writer_new(&to.writer, store, NULL, &error);
    if (result == 0)
        result = argc > 2 ? put_made_up(&to, numbers, &error) : put_lines(&to, &error);
    if (result == 0 && to.writer)
        result = store_flush(to.writer, &error);
    if (result < 0)
        fprintf(stderr, "fill-store: %s\n", error.text);
    store_writer_free(to.writer);
    store_close(store);
    return result < 0;
}
