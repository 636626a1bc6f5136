/* max_rss and cpu_time. */
#include "spool/number_file.h"

#include <poll.h>
#include <string.h>

#include "base/file.h"

enum {
    NUMBER_FILE_MAX_BYTES = 256,
    READ_TRIES = 3,
};

int number_file_raise(struct number_file *file, int dir_fd, int64_t value)
{
    if (value < 0 || (file->fd >= 0 && value <= file->value))
        return 0;
    char line[24];
    size_t length = text_put_digits(line, (uint64_t)value);
    line[length++] = '\n';
    /* The line never gets shorter, so one write replaces it. Truncating first could be cut off. */
    int result = file->fd >= 0 ? file_write_all_at(file->fd, line, length, 0)
                               : folder_file_put(dir_fd, file->name, line, length);
    if (result < 0)
        return result;
    if (file->fd < 0)
        file->fd = result;
    file->value = value;
    return 0;
}

int number_file_read(int dir_fd, const char *name, int64_t *value, struct error *error)
{
    for (int try = 1;; try++) {
        AUTO_FREE char *content = NULL;
        ssize_t length = folder_file_get(dir_fd, name, NUMBER_FILE_MAX_BYTES, &content, error);
        if (length < 0)
            return length == -ENOENT ? 0 : (int)length;
        struct span text = {content, (size_t)length};
        span_skip_prefix(&text, "\xef\xbb\xbf");
        /*
         * A read can be torn while the number gains a digit, and then lacks the newline. If it
         * stays that way, a person or another program wrote the file.
         */
        bool is_whole = length > 0 && content[length - 1] == '\n';
        int result = parse_count(span_trim(text), value);
        if (result == 0 && (is_whole || try == READ_TRIES))
            return 0;
        if (try == READ_TRIES)
            return error_set(error, EINVAL, "%s, line 1: %s", name,
                             result == -ERANGE ? "the number is too large"
                                               : "expected digits and a newline");
        poll(NULL, 0, 1);
    }
}
