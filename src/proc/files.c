/* Reading /proc with small buffers on the stack. */
#include "proc/files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/directory.h"
#include "base/error.h"
#include "base/file.h"

/* 1 PiB: far above any real value, and low enough to be summed. */
#define FIELD_KIB_MAX (INT64_C(1) << 40)

int proc_file_open(int proc_fd, pid_t pid, const char *name)
{
    char path[64];
    size_t length = 0;
    if (pid != PROC_MACHINE) {
        length = text_put_digits(path, (uint64_t)pid);
        path[length++] = '/';
    }
    if (!text_copy(path + length, sizeof path - length, name))
        return -ENAMETOOLONG;
    int fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno == ENOENT ? -ESRCH : error_result(errno);
    return fd;
}

ssize_t proc_file_read(int proc_fd, pid_t pid, const char *name, char *buffer, size_t size)
{
    AUTO_CLOSE int fd = proc_file_open(proc_fd, pid, name);
    return fd < 0 ? fd : file_reread(fd, buffer, size);
}

int proc_file_each_part(int proc_fd, pid_t pid, const char *name, char separator,
                        int (*visit)(void *context, struct span part), void *context)
{
    AUTO_CLOSE int fd = proc_file_open(proc_fd, pid, name);
    if (fd < 0)
        return fd;
    char buffer[2048];
    size_t kept = 0;
    bool is_skipping = false;
    for (;;) {
        ssize_t got = read(fd, buffer + kept, sizeof buffer - kept);
        if (got < 0)
            return error_result(errno);
        if (got == 0)
            return kept && !is_skipping ? visit(context, (struct span){buffer, kept}) : 0;

        struct span rest = {buffer, kept + (size_t)got};
        struct span part = {buffer, 0};
        while (span_split(&rest, separator, &part) &&
               (rest.start || part.length == sizeof buffer)) {
            int result = is_skipping ? 0 : visit(context, part);
            if (result != 0)
                return result;
            is_skipping = !rest.start;
        }
        kept = part.length % sizeof buffer;
        memmove(buffer, part.start, kept);
    }
}

static int each_numbered_entry(int dir_fd, int (*visit)(void *context, pid_t pid), void *context)
{
    char buffer[2048];
    struct directory directory = {dir_fd, buffer, sizeof buffer};
    for (struct directory_entry entry; directory_next(&directory, &entry);) {
        int64_t number;
        if (parse_count(span_of(entry.name), &number) < 0 || number > INT_MAX)
            continue;
        int result = visit(context, (pid_t)number);
        if (result != 0)
            return result;
    }
    return directory.result == -ENOENT ? -ESRCH : directory.result;
}

int proc_each_process(int proc_fd, int (*visit)(void *context, pid_t pid), void *context)
{
    AUTO_CLOSE int fd = openat(proc_fd, ".", O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    return fd < 0 ? error_result(errno) : each_numbered_entry(fd, visit, context);
}

int proc_each_thread(int proc_fd, pid_t pid, int (*visit)(void *context, pid_t tid), void *context)
{
    AUTO_CLOSE int fd = proc_file_open(proc_fd, pid, "task");
    return fd < 0 ? fd : each_numbered_entry(fd, visit, context);
}

struct pid_visitor {
    int (*visit)(void *context, pid_t pid);
    void *context;
};

static int visit_listed_pid(void *context, struct span text)
{
    const struct pid_visitor *visitor = context;
    int64_t pid;
    if (parse_count(span_trim(text), &pid) < 0 || pid > INT_MAX)
        return 0;
    return visitor->visit(visitor->context, (pid_t)pid);
}

int proc_each_child(int proc_fd, pid_t pid, pid_t tid, int (*visit)(void *context, pid_t child),
                    void *context)
{
    char name[32];
    TEXT_FORMAT(name, "task/%d/children", tid);
    return proc_file_each_part(proc_fd, pid, name, ' ', visit_listed_pid,
                               &(struct pid_visitor){visit, context});
}

static int parse_field_value(struct span text, int64_t *value)
{
    text = span_trim(text);
    if (text.length < 2 || memcmp(text.start + text.length - 2, "kB", 2) != 0)
        return parse_count(text, value) < 0 ? -EINVAL : 0;
    int64_t kib;
    text.length -= 2;
    if (parse_count(span_trim(text), &kib) < 0 || kib > FIELD_KIB_MAX)
        return -EINVAL;
    *value = kib * KIB;
    return 0;
}

int proc_fields_parse_line(const struct proc_field *fields, size_t count, struct span line)
{
    struct span key;
    if (!span_split(&line, ':', &key) || !line.start)
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (span_equals(key, fields[i].key))
            return parse_field_value(line, fields[i].value);
    }
    return 0;
}

struct field_list {
    const struct proc_field *fields;
    size_t count;
};

static int visit_field_line(void *context, struct span line)
{
    const struct field_list *list = context;
    return proc_fields_parse_line(list->fields, list->count, line);
}

int proc_fields_read(int proc_fd, pid_t pid, const char *name, const struct proc_field *fields,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        *fields[i].value = UNKNOWN;
    return proc_file_each_part(proc_fd, pid, name, '\n', visit_field_line,
                               &(struct field_list){fields, count});
}
