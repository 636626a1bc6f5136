/* Fuzz targets for a job folder's files, which another user may have written. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "fuzz.h"
#include "model/part_text.h"
#include "spool/files.h"
#include "spool/outcome.h"
#include "spool/record.h"

static struct read_notes notes;

static void require_same_job(const struct job *a, const struct job *b)
{
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        enum cell_type type = job_column(column)->type;
        union cell first = job_get(a, column);
        union cell second = job_get(b, column);
        if (type == CELL_TEXT)
            REQUIRE(!strcmp(first.text ? first.text : "", second.text ? second.text : ""));
        else if (!cell_type_is_real(type))
            REQUIRE(first.integer == second.integer);
        else if (!job_column_is_derived(column) && first.real < 1e8)
            REQUIRE(fabs(first.real - second.real) < 1e-6);
    }
    REQUIRE(a->tags.length == b->tags.length);
    REQUIRE(!memcmp(a->tags.packed, b->tags.packed, a->tags.length));
}

/* What is accepted can be written, stays within the size limit, and reads back the same. */
static void check_record(struct span text)
{
    static struct job job, again;
    static char written[RECORD_MAX_BYTES + 1];
    struct monitor_status status, status_again;
    struct error error = {""};
    if (record_parse(text, &job, &status, &notes, &error) < 0) {
        REQUIRE(strstr(error.text, "line "));
        return;
    }
    require_sound_job(&job);
    REQUIRE(job_state_from_evidence(&job) != STATE_UNKNOWN);

    AUTO_CLOSE int fd = memfd_create("record", 0);
    REQUIRE(record_write(fd, &job, &status) == 0);
    ssize_t length = file_reread(fd, written, sizeof written);
    REQUIRE(length > 0);
    REQUIRE(record_parse((struct span){written, (size_t)length}, &again, &status_again, &notes,
                         &error) == 0);
    require_same_job(&job, &again);
    REQUIRE(!memcmp(&status, &status_again, sizeof status));
}

void fuzz_record(struct span input)
{
    /* No fuzzer guesses the hash, so the input is also tried inside a valid frame. */
    static const char head[] = "jobmon-record 1\n";
    AUTO_FREE char *framed = malloc(input.length + 64);
    REQUIRE(framed);
    char *at = framed + sprintf(framed, "%scheck %" PRIu64 "\n", head,
                                hash_bytes(HASH_START, head, strlen(head)) >> 1);
    at = stpcpy(mempcpy(at, input.start, input.length), "\nend\n");
    check_record((struct span){framed, (size_t)(at - framed)});
    check_record(input);

    struct outcome outcome;
    struct error error;
    if (outcome_parse(input, &outcome, &error) == 0)
        REQUIRE(!is_known(outcome.stopped_ms) || outcome.stopped_ms >= 0);
}

static void require_same_samples(const struct sample *a, const struct sample *b)
{
    for (enum metric metric = 0; metric < METRIC_RECORDED_COUNT; metric++)
        REQUIRE(sample_get(a, metric) == sample_get(b, metric));
}

static struct sample peaks_of(const struct series *series)
{
    struct sample peaks = {0};
    for (size_t i = 0; i < series->count; i++)
        sample_raise(&peaks, &series->points[i].sample);
    return peaks;
}

static void check_series_round_trip(const struct series *series)
{
    AUTO_FREE unsigned char *bytes = NULL;
    struct series again = {0};
    ssize_t length = series_encode(series, &bytes);
    REQUIRE(length > 0 &&
            series_decode(&again, (struct span){(char *)bytes, (size_t)length}, &notes, NULL) == 0);
    REQUIRE(again.count == series->count);
    for (size_t i = 0; i < again.count; i++) {
        REQUIRE(again.points[i].offset_ms == series->points[i].offset_ms);
        REQUIRE(again.points[i].offset_ms >= (i ? again.points[i - 1].offset_ms : 0));
        require_same_samples(&again.points[i].sample, &series->points[i].sample);
    }
    series_free(&again);
}

static void check_series(const void *bytes, size_t length)
{
    struct series series = {0};
    struct error error;
    if (series_decode(&series, (struct span){bytes, length}, &notes, &error) == 0) {
        check_series_round_trip(&series);
        size_t max_points = 2 + length % 7;
        struct sample before = peaks_of(&series);
        series_thin(&series, max_points);
        struct sample after = peaks_of(&series);
        REQUIRE(series.count <= max_points);
        require_same_samples(&before, &after);
    }
    series_free(&series);
}

void fuzz_series(struct span input)
{
    check_series(input.start, input.length);
    /* Again with each point's check put right. */
    AUTO_FREE unsigned char *bytes = malloc(input.length + 1);
    REQUIRE(bytes);
    const unsigned char *end = mempcpy(bytes, input.start, input.length);
    unsigned char *at = memchr(bytes, '\n', input.length);
    if (!at)
        return;
    for (at++; end - at >= 3;) {
        ptrdiff_t checked = at[0] ? 1 + at[0] : 3 + (at[1] | at[2] << 8);
        if (end - at < checked + 2)
            break;
        uint64_t check = hash_bytes(HASH_START, at, (size_t)checked) >> 24;
        at += checked;
        *at++ = (unsigned char)check;
        *at++ = (unsigned char)(check >> 8);
    }
    check_series(bytes, input.length);
}

/* What is accepted can be written, and reads back as the same text. */
void fuzz_parts(struct span input)
{
    struct part_list parts = {0};
    struct part_list again = {0};
    struct error error = {""};
    (void)parts_text_is_torn(input);
    if (parts_decode(&parts, input, &notes, &error) < 0)
        REQUIRE(strstr(error.text, "line "));
    AUTO_FREE char *text = parts_encode(&parts);
    REQUIRE(text && !parts_text_is_torn(span_of(text)));
    struct read_notes own = {0};
    REQUIRE(text && parts_decode(&again, span_of(text), &own, &error) == 0);
    REQUIRE(again.count == parts.count && !own.is_cut_off && !own.has_unknown);
    for (size_t i = 0; i < parts.count; i++) {
        REQUIRE(again.items[i].kind == parts.items[i].kind && parts.items[i].kind);
        REQUIRE(!strcmp(again.items[i].name, parts.items[i].name));
        REQUIRE(again.items[i].series.count == parts.items[i].series.count);
        REQUIRE(again.items[i].spans.count == parts.items[i].spans.count);
        REQUIRE(again.items[i].cpu_time_ms.integer == parts.items[i].cpu_time_ms.integer);
    }
    parts_free(&parts);
    parts_free(&again);
}
