/*
 * The record. After a line with the format's version come the lines of field_line.h. Those that
 * change lie in status blocks, of which one is enough for some eighty columns. A block lies in one
 * page, so a kill cannot split its write, and ends in a hash that exposes a torn read. Texts
 * follow, and the last line is "end".
 */
#include "spool/record.h"

#include <poll.h>
#include <string.h>

#include "base/file.h"
#include "model/field_line.h"
#include "model/job_column.h"
#include "spool/files.h"

#define RECORD_MAGIC "jobmon-record "
#define CHECK_NAME "check"

enum {
    RECORD_VERSION = 1,
    READ_TRIES = 4,
    BLOCK_BYTES = 4096,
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

#define OWN_LINE_MAX_BYTES (32 + NUMBER_MAX_BYTES)

static void set_status_field(struct monitor_status *status, size_t field, int64_t value)
{
    memcpy((char *)status + status_fields[field].offset, &value, sizeof value);
}

void monitor_status_clear(struct monitor_status *status)
{
    for (size_t field = 0; field < ARRAY_LENGTH(status_fields); field++)
        set_status_field(status, field, UNKNOWN);
}

static bool is_in_status(enum column_id column)
{
    return !field_is_free_text(&job_columns[column].field) && !job_column_is_derived(column);
}

static int64_t check_of(const char *start, const char *end)
{
    return (int64_t)(hash_bytes(HASH_START, start, (size_t)(end - start)) >> 1);
}

/*
 * Where each block's columns begin. That goes by the longest that each line can be, so a column
 * never moves to another block, and the last block is no longer than it has to be.
 */
static const struct layout {
    size_t count;
    enum column_id first_column[JOB_COLUMN_COUNT + 1];
    size_t last_block_bytes;
} * status_layout(void)
{
    static struct layout layout;
    if (layout.count)
        return &layout;
    /* Besides the monitor's own lines: the version, the check and the padding. */
    layout.last_block_bytes = (ARRAY_LENGTH(status_fields) + 2) * OWN_LINE_MAX_BYTES;
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        size_t bytes = is_in_status(column) ? field_line_max_bytes(&job_columns[column].field) : 0;
        if (layout.last_block_bytes + bytes > BLOCK_BYTES) {
            layout.first_column[++layout.count] = column;
            layout.last_block_bytes = OWN_LINE_MAX_BYTES;
        }
        layout.last_block_bytes += bytes;
    }
    layout.first_column[++layout.count] = JOB_COLUMN_COUNT;
    return &layout;
}

static char *put_monitor_lines(char *at, const struct monitor_status *status)
{
    for (size_t field = 0; field < ARRAY_LENGTH(status_fields); field++) {
        int64_t value;
        memcpy(&value, (const char *)status + status_fields[field].offset, sizeof value);
        at = field_line_put_number(at, status_fields[field].name, value);
    }
    return at;
}

static int write_block(int fd, size_t index, const struct job *job,
                       const struct monitor_status *status)
{
    const struct layout *layout = status_layout();
    char block[BLOCK_BYTES];
    char *at = index ? block : field_line_put_number(block, "jobmon-record", RECORD_VERSION);
    /* Most columns are unknown, and a poll should not have to fetch their rows of the table. */
    struct column_set known = job_known_columns(job);
    FOR_EACH_COLUMN (column, known) {
        if (column >= layout->first_column[index] && column < layout->first_column[index + 1] &&
            is_in_status(column))
            at = field_line_put(at, &job_columns[column].field, job);
    }
    at = index ? at : put_monitor_lines(at, status);
    at = field_line_put_number(at, CHECK_NAME, check_of(block, at));
    size_t length = index + 1 < layout->count ? BLOCK_BYTES : layout->last_block_bytes;
    memset(at, ' ', (size_t)(block + length - at));
    block[length - 1] = '\n';
    return file_write_all_at(fd, block, length, (off_t)index * BLOCK_BYTES);
}

int record_update(int fd, const struct job *job, const struct monitor_status *status)
{
    /* end_reason follows every figure in the table, so no reader sees an end without them. */
    int result = 0;
    for (size_t index = 0; result == 0 && index < status_layout()->count; index++)
        result = write_block(fd, index, job, status);
    return result;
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
    for (;; text++) {
        if (writer->used + ESCAPE_MAX_BYTES > sizeof writer->buffer)
            flush_texts(writer);
        if (!*text)
            break;
        char *end =
            field_line_escape(writer->buffer + writer->used, (struct span){text, 1}, ending);
        writer->used = (size_t)(end - writer->buffer);
    }
    writer->buffer[writer->used++] = ending;
}

int record_write(int fd, const struct job *job, const struct monitor_status *status)
{
    const struct layout *layout = status_layout();
    struct text_writer writer = {
        fd, record_update(fd, job, status),
        .offset = (off_t)((layout->count - 1) * BLOCK_BYTES + layout->last_block_bytes)};
    for (enum column_id column = 0; column < JOB_COLUMN_COUNT; column++) {
        if (field_is_free_text(&job_columns[column].field) && job_knows(job, column)) {
            put_escaped(&writer, job_column(column)->name, ' ');
            put_escaped(&writer, job_get(job, column).text, '\n');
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

static bool parse_tag(struct span text, struct tags *tags)
{
    char key[TAGS_MAX_BYTES];
    char value[TAGS_MAX_BYTES];
    struct span escaped_key;
    return span_split(&text, '=', &escaped_key) &&
           field_line_unescape(escaped_key, key, sizeof key) &&
           field_line_unescape(text, value, sizeof value) &&
           tags_set(tags, span_of(key), span_of(value), NULL) == 0;
}

static bool parse_column(struct span text, struct job *job, enum column_id column,
                         struct read_notes *notes)
{
    char buffer[JOB_NAME_SIZE];
    union cell cell;
    if (!field_line_parse(job_column(column)->type, text, buffer, sizeof buffer, &cell))
        return false;
    bool fits = job_set(job, column, cell);
    notes->has_unknown |= !fits;
    return fits || job_columns[column].field.choices;
}

static bool parse_value(struct span name, struct span text, struct job *job,
                        struct monitor_status *status, struct read_notes *notes)
{
    int column = job_column_find(name);
    if (column >= 0)
        return parse_column(text, job, column, notes);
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
    /* What a monitor says of itself is not loaded, so nothing is lost with it. */
    notes->has_unknown |= !span_equals(name, CHECK_NAME) && !span_equals(name, "end") &&
                          !span_skip_prefix(&name, "monitor.");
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
    const char *block = text.start;
    bool is_sound = false;
    while (span_split(&rest, '\n', &line)) {
        const char *start = line.start;
        int64_t check;
        number++;
        if (!block && span_trim(line).length)
            block = start;
        if (!span_skip_prefix(&line, CHECK_NAME " "))
            continue;
        is_sound = parse_count(line, &check) == 0 && check == check_of(block, start);
        if (!is_sound)
            break;
        block = NULL;
    }
    if (is_sound)
        return 0;
    return error_set(error, EAGAIN, "line %zu: the lines above were damaged or edited", number);
}

int record_parse(struct span text, struct job *job, struct monitor_status *status,
                 struct read_notes *notes, struct error *error)
{
    job_clear(job);
    monitor_status_clear(status);
    int result = check_frame(text, error);
    struct span line;
    span_split(&text, '\n', &line);
    for (size_t number = 2; result == 0 && span_split(&text, '\n', &line); number++) {
        struct span name;
        span_split(&line, ' ', &name);
        if (name.length && !parse_value(name, line, job, status, notes))
            result = error_set(error, EINVAL, "line %zu: bad value for %.*s", number,
                               (int)name.length, name.start);
    }
    if (result == 0 && (!job->source_id[0] || !job->job_id[0] || !is_known(status->updated_ms)))
        return error_set(error, EINVAL, "line 1: the record lacks its id or its time");
    return result;
}

int record_read_noting(int dir_fd, struct job *job, struct monitor_status *status,
                       struct read_notes *notes, struct error *error)
{
    for (int try = 1;; try++) {
        AUTO_FREE char *content = NULL;
        ssize_t length = folder_file_get(dir_fd, RECORD_FILE, RECORD_MAX_BYTES, &content, error);
        if (length < 0)
            return (int)length;
        int result =
            record_parse((struct span){content, (size_t)length}, job, status, notes, error);
        if (result == 0)
            return 0;
        if (result != -EAGAIN || try == READ_TRIES) {
            struct error cause = *error;
            return error_set(error, result, RECORD_FILE ", %s", cause.text);
        }
        poll(NULL, 0, try);
    }
}
