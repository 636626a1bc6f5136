/* The outcome file: lines of a name, a space and a number. */
#include "spool/outcome.h"

#include <inttypes.h>
#include <string.h>

#include "spool/files.h"

enum {
    OUTCOME_MAX_BYTES = 1024
};

static const struct {
    const char *name;
    size_t offset;
} fields[] = {
    {"stopped_ms", offsetof(struct outcome, stopped_ms)},
    {"exit_status", offsetof(struct outcome, exit_status)},
    {"unmeasured_ms", offsetof(struct outcome, unmeasured_ms)},
    {"oom_kills", offsetof(struct outcome, oom_kills)},
};

int outcome_write(int dir_fd, const struct outcome *outcome)
{
    char text[OUTCOME_MAX_BYTES] = "";
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        int64_t value;
        memcpy(&value, (const char *)outcome + fields[i].offset, sizeof value);
        if (value >= 0)
            text_append(text, sizeof text, "%s %" PRId64 "\n", fields[i].name, value);
    }
    AUTO_CLOSE int fd = folder_file_put(dir_fd, OUTCOME_FILE, text, strlen(text));
    return MIN(fd, 0);
}

int outcome_parse(struct span text, struct outcome *outcome, struct error *error)
{
    struct span line;
    *outcome = NO_OUTCOME;
    outcome->notes.is_cut_off = !text.length || text.start[text.length - 1] != '\n';
    for (size_t number = 1; span_split(&text, '\n', &line); number++) {
        struct span name;
        span_split(&line, ' ', &name);
        bool is_unknown = name.length > 0;
        for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
            int64_t value;
            if (!span_equals(name, fields[i].name))
                continue;
            if (parse_count(span_trim(line), &value) < 0)
                return error_set(error, EINVAL, OUTCOME_FILE ", line %zu: bad value for %s", number,
                                 fields[i].name);
            memcpy((char *)outcome + fields[i].offset, &value, sizeof value);
            is_unknown = false;
        }
        outcome->notes.has_unknown |= is_unknown;
    }
    return 0;
}

int outcome_read(int dir_fd, struct outcome *outcome, struct error *error)
{
    AUTO_FREE char *content = NULL;
    *outcome = NO_OUTCOME;
    ssize_t length = folder_file_get(dir_fd, OUTCOME_FILE, OUTCOME_MAX_BYTES, &content, error);
    if (length < 0)
        return length == -ENOENT ? 0 : (int)length;
    return outcome_parse((struct span){content, (size_t)length}, outcome, error);
}
