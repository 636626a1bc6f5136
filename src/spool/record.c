/*
 * The record. After a line with the format's version, each line is a name, a space and a value.
 * Unknown values have no line, and a reader skips names that it does not know. The status block
 * lies in one page, so a kill cannot split its write, and ends in a hash that exposes a torn read.
 * Texts follow it, with control characters and % written as %XX. The last line is "end".
 */
#include "spool/record.h"

#include <poll.h>
#include <string.h>

#include "base/file.h"
#include "model/job_column.h"
#include "spool/files.h"

#define RECORD_MAGIC "jobmon-record "
#define CHECK_NAME "check"

enum {
    RECORD_VERSION = 1,
    READ_TRIES = 4,
    MILLION = 1000000,
};

#define STATUS_FIELD(member)                                        \
    {                                                               \
        "monitor." #member, offsetof(struct monitor_status, member) \
    }
static const struct {
    const char *name;
    size_t offset;
} status_fields[] = {
    STATUS_FIELD(updated_ms),  STATUS_FIELD(rss_bytes),     STATUS_FIELD(cpu_millicores),
    STATUS_FIELD(boot),        STATUS_FIELD(pid_namespace), STATUS_FIELD(pid),
    STATUS_FIELD(start_ticks), STATUS_FIELD(watched_pid),   STATUS_FIELD(oom_kills_before),
};

/* A line is at most a name of 24 bytes, a space, 19 digits and a newline. 13 columns are texts. */
_Static_assert((JOB_COLUMN_COUNT - 13 + ARRAY_LENGTH(status_fields) + 2) * 45 <=
                   RECORD_STATUS_BYTES,
               "the status block could overflow");

static void set_status_field(struct monitor_status *status, size_t field, int64_t value)
{
    memcpy((char *)status + status_fields[field].offset, &value, sizeof value);
}

void monitor_status_clear(struct monitor_status *status)
{
    for (size_t field = 0; field < ARRAY_LENGTH(status_fields); field++)
        set_status_field(status, field, UNKNOWN);
}

static bool is_free_text(size_t column)
{
    return job_column(column)->type == CELL_TEXT && !job_column_choices(column);
}

static int64_t check_of(const char *start, const char *end)
{
    return (int64_t)(hash_bytes(HASH_START, start, (size_t)(end - start)) >> 1);
}

static char *put_number_line(char *at, const char *name, int64_t value)
{
    if (value < 0)
        return at;
    at = stpcpy(at, name);
    *at++ = ' ';
    at += text_put_digits(at, (uint64_t)value);
    *at++ = '\n';
    return at;
}

/* With six decimals. printf() would bring in more of the C library than the monitor can afford. */
static char *put_real_line(char *at, const char *name, double value)
{
    if (!(value >= 0 && value < 1e9))
        return at;
    int64_t millionths = (int64_t)(value * MILLION + 0.5);
    char *point = put_number_line(at, name, millionths / MILLION) - 1;
    at = point + text_put_digits(point, (uint64_t)(MILLION + millionths % MILLION));
    *point = '.';
    *at++ = '\n';
    return at;
}

static char *put_column_line(char *at, const struct job *job, size_t column)
{
    const struct column *about = job_column(column);
    union cell cell = job_get(job, column);
    if (cell_type_is_real(about->type))
        return put_real_line(at, about->name, cell.real);
    if (about->type != CELL_TEXT)
        return put_number_line(at, about->name, cell.integer);
    return cell.text ? stpcpy(stpcpy(stpcpy(stpcpy(at, about->name), " "), cell.text), "\n") : at;
}

int record_update(int fd, const struct job *job, const struct monitor_status *status)
{
    char block[RECORD_STATUS_BYTES];
    char *at = put_number_line(block, "jobmon-record", RECORD_VERSION);
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (!is_free_text(column) && !job_column_is_derived(column))
            at = put_column_line(at, job, column);
    }
    for (size_t field = 0; field < ARRAY_LENGTH(status_fields); field++) {
        int64_t value;
        memcpy(&value, (const char *)status + status_fields[field].offset, sizeof value);
        at = put_number_line(at, status_fields[field].name, value);
    }
    at = put_number_line(at, CHECK_NAME, check_of(block, at));
    memset(at, ' ', (size_t)(block + sizeof block - at));
    block[sizeof block - 1] = '\n';
    return file_write_all_at(fd, block, sizeof block, 0);
}

/* Gathers the texts, so that nearly every record takes one write for them. */
struct text_writer {
    int fd;
    int result;
    off_t offset;
    size_t used;
    char buffer[1024];
};

static void flush_texts(struct text_writer *writer)
{
    if (writer->result == 0)
        writer->result =
            file_write_all_at(writer->fd, writer->buffer, writer->used, writer->offset);
    writer->offset += (off_t)writer->used;
    writer->used = 0;
}

static void put_escaped(struct text_writer *writer, const char *text, char ending)
{
    static const char hex[] = "0123456789ABCDEF";
    for (;; text++) {
        unsigned char byte = (unsigned char)*text;
        if (writer->used + 3 > sizeof writer->buffer)
            flush_texts(writer);
        if (!byte)
            break;
        bool is_special = byte < ' ' || byte == '%' || byte == 0x7f || *text == ending;
        const char escape[] = {'%', hex[byte >> 4], hex[byte & 15]};
        memcpy(writer->buffer + writer->used, is_special ? escape : text, is_special ? 3 : 1);
        writer->used += is_special ? 3 : 1;
    }
    writer->buffer[writer->used++] = ending;
}

int record_write(int fd, const struct job *job, const struct monitor_status *status)
{
    struct text_writer writer = {fd, record_update(fd, job, status), .offset = RECORD_STATUS_BYTES};
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        const char *text = is_free_text(column) ? job_get(job, column).text : NULL;
        if (text) {
            put_escaped(&writer, job_column(column)->name, ' ');
            put_escaped(&writer, text, '\n');
        }
    }
    for (struct tag tag = {0}; tags_next(&job->tags, &tag);) {
        put_escaped(&writer, "tag", ' ');
        put_escaped(&writer, tag.key, '=');
        put_escaped(&writer, tag.value, '\n');
    }
    put_escaped(&writer, "end", '\n');
    flush_texts(&writer);
    return writer.result;
}

static int hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

static bool unescape(struct span text, char *buffer, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < text.length; i++) {
        int byte = (unsigned char)text.start[i];
        if (byte == '%') {
            if (i + 2 >= text.length || hex_digit(text.start[i + 1]) < 0 ||
                hex_digit(text.start[i + 2]) < 0)
                return false;
            byte = hex_digit(text.start[i + 1]) * 16 + hex_digit(text.start[i + 2]);
            i += 2;
        }
        if (!byte || used + 1 == size)
            return false;
        buffer[used++] = (char)byte;
    }
    buffer[used] = '\0';
    return true;
}

static bool parse_tag(struct span text, struct tags *tags)
{
    char key[TAGS_MAX_BYTES];
    char value[TAGS_MAX_BYTES];
    struct span escaped_key;
    return span_split(&text, '=', &escaped_key) && unescape(escaped_key, key, sizeof key) &&
           unescape(text, value, sizeof value) &&
           tags_set(tags, span_of(key), span_of(value), NULL) == 0;
}

static bool parse_column(struct span text, struct job *job, size_t column)
{
    char buffer[JOB_NAME_SIZE];
    enum cell_type type = job_column(column)->type;
    union cell cell = {.text = buffer};
    bool parsed;
    if (type == CELL_TEXT)
        parsed = unescape(text, buffer, sizeof buffer);
    else if (cell_type_is_real(type))
        parsed = parse_decimal(text, &cell.real) == 0;
    else /* The bound keeps every later sum of these in range. */
        parsed = parse_count(text, &cell.integer) == 0 && cell.integer <= INT64_MAX / 1024;
    return parsed && job_set(job, column, cell);
}

static bool parse_value(struct span name, struct span text, struct job *job,
                        struct monitor_status *status)
{
    int column = job_column_find(name);
    if (column >= 0)
        return parse_column(text, job, (size_t)column);
    if (span_equals(name, "tag"))
        return parse_tag(text, &job->tags);
    for (size_t field = 0; field < ARRAY_LENGTH(status_fields); field++) {
        int64_t value;
        if (!span_equals(name, status_fields[field].name))
            continue;
        if (parse_count(text, &value) < 0)
            return false;
        set_status_field(status, field, value);
    }
    return true;
}

static int check_version(struct span line, struct error *error)
{
    int64_t version;
    if (!span_skip_prefix(&line, RECORD_MAGIC) || parse_count(span_trim(line), &version) < 0)
        return error_set(error, EINVAL, "line 1: not a jobmon record");
    if (version > RECORD_VERSION)
        return error_set(error, ENOTSUP, "line 1: format %lld needs a newer jobmon",
                         (long long)version);
    return 0;
}

/* Checks the frame, so that a torn value is never taken for a bad one. */
static int check_frame(struct span text, struct error *error)
{
    static const char last_line[] = "\nend\n";
    struct span rest = text;
    struct span line;
    span_split(&rest, '\n', &line);
    int result = text.length ? check_version(line, error) : 0;
    if (result < 0)
        return result;
    size_t number = 1;
    if (!memmem(text.start, text.length, last_line, strlen(last_line))) {
        while (span_split(&rest, '\n', &line))
            number++;
        return error_set(error, EAGAIN, "line %zu: the record is cut off", number);
    }
    while (span_split(&rest, '\n', &line)) {
        const char *start = line.start;
        int64_t check;
        number++;
        if (!span_skip_prefix(&line, CHECK_NAME " "))
            continue;
        if (parse_count(line, &check) == 0 && check == check_of(text.start, start))
            return 0;
        break;
    }
    return error_set(error, EAGAIN, "line %zu: the lines above were damaged or edited", number);
}

int record_parse(struct span text, struct job *job, struct monitor_status *status,
                 struct error *error)
{
    job_clear(job);
    monitor_status_clear(status);
    int result = check_frame(text, error);
    struct span line;
    for (size_t number = 1; result == 0 && span_split(&text, '\n', &line); number++) {
        struct span name;
        span_split(&line, ' ', &name);
        if (name.length && !parse_value(name, line, job, status))
            result = error_set(error, EINVAL, "line %zu: bad value for %.*s", number,
                               (int)name.length, name.start);
    }
    if (result == 0 && (!job->source_id[0] || !job->job_id[0] || !is_known(status->updated_ms)))
        return error_set(error, EINVAL, "line 1: the record lacks its id or its time");
    return result;
}

int record_read(int dir_fd, struct job *job, struct monitor_status *status, struct error *error)
{
    for (int try = 1;; try++) {
        AUTO_FREE char *content = NULL;
        ssize_t length = folder_file_get(dir_fd, RECORD_FILE, RECORD_MAX_BYTES, &content, error);
        if (length < 0)
            return (int)length;
        int result = record_parse((struct span){content, (size_t)length}, job, status, error);
        if (result == 0)
            return 0;
        if (result != -EAGAIN || try == READ_TRIES) {
            struct error cause = *error;
            return error_set(error, result, RECORD_FILE ", %s", cause.text);
        }
        poll(NULL, 0, try);
    }
}
