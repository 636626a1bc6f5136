/* Variables and parts of names, for the readers of each system. */
#include "sched/systems.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"

enum {
    /* A node file has a line for each MPI rank. */
    MAX_FILE_BYTES = 64 * MIB
};

const char *variable_text(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

int64_t bounded_count(struct span text, int64_t lowest)
{
    int64_t count;
    bool is_good = parse_count(span_trim(text), &count) == 0 && count >= lowest;
    return is_good && count <= UINT32_MAX ? count : UNKNOWN;
}

int64_t variable_count(const char *name, int64_t lowest)
{
    const char *value = variable_text(name);
    return value ? bounded_count(span_of(value), lowest) : UNKNOWN;
}

void variable_copy(char *field, size_t size, const char *name)
{
    const char *value = variable_text(name);
    if (value)
        text_copy(field, size, value);
}

void variable_read_column(const char *name, struct job *job, enum column_id column)
{
    enum cell_type type = job_column(column)->type;
    union cell cell = {.text = variable_text(name)};
    if (cell_type_is_real(type))
        cell.real = cpus_of(variable_count(name, 1));
    else if (type != CELL_TEXT)
        cell.integer = variable_count(name, 1);
    if (cell_is_known(type, cell))
        job_set(job, column, cell);
}

char *job_file(const char *path, size_t *length)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    char *content;
    ssize_t result = fd < 0 ? -1 : file_read_all(fd, MAX_FILE_BYTES, &content);
    if (result >= 0 && length)
        *length = (size_t)result;
    return result >= 0 ? content : NULL;
}

char *variable_file(const char *name)
{
    const char *path = variable_text(name);
    return path ? job_file(path, NULL) : NULL;
}

struct span setting_text(struct span text, const char *name)
{
    for (struct span line; span_split(&text, '\n', &line);) {
        if (span_equals_ignoring_case(span_trim(text_before(line, '=')), name))
            return span_trim(text_after(line, '='));
    }
    return span_of("");
}

int64_t lowest_known(int64_t a, int64_t b)
{
    return is_known(a) && is_known(b) ? MIN(a, b) : MAX(a, b);
}

double cpus_of(int64_t count)
{
    return is_known(count) ? (double)count : NAN;
}

bool id_agrees(const struct job *job, const char *id)
{
    size_t digits = strspn(job->job_id, "0123456789");
    return !job->job_id[0] ||
           (digits == strspn(id, "0123456789") && memcmp(job->job_id, id, digits) == 0);
}

struct span path_parent(struct span path)
{
    const char *slash = memrchr(path.start, '/', path.length);
    return (struct span){path.start, slash ? (size_t)(slash - path.start) : 0};
}

struct span path_name(struct span path)
{
    const char *slash = memrchr(path.start, '/', path.length);
    size_t start = slash ? (size_t)(slash + 1 - path.start) : 0;
    return (struct span){path.start + start, path.length - start};
}

struct span text_before(struct span text, char separator)
{
    const char *found = memchr(text.start, separator, text.length);
    return (struct span){text.start, found ? (size_t)(found - text.start) : text.length};
}

struct span text_after(struct span text, char separator)
{
    size_t start = MIN(text_before(text, separator).length + 1, text.length);
    return (struct span){text.start + start, text.length - start};
}

bool text_drop_suffix(struct span *text, const char *suffix)
{
    size_t length = strlen(suffix);
    if (text->length < length || memcmp(text->start + text->length - length, suffix, length) != 0)
        return false;
    text->length -= length;
    return true;
}
