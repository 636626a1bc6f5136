/* One file of a history. zlib's gzread() takes plain and compressed files alike. */
#include "import/input.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

int input_failed(const struct input *input, int code, struct error *error)
{
    if (code == -EBADMSG)
        return error_set(error, code, "%s: the compressed data is damaged or cut off",
                         input->problems.path);
    return error_system(error, code, "%s", input->problems.path);
}

int input_next_line(struct input *input, struct span *line, struct error *error)
{
    int result;
    while ((result = line_reader_next(&input->lines, line)) == -E2BIG) {
        /* It may never end, like /dev/zero. */
        if (input->lines.line_number == 1)
            return error_set(error, E2BIG, "%s:1: the line is longer than 1 MiB",
                             input->problems.path);
        problems_add(&input->problems, input->lines.line_number,
                     "the line is longer than 1 MiB, and is left out");
    }
    return result < 0 ? input_failed(input, result, error) : result;
}

int input_read(struct input *input, input_reader *read, struct error *error)
{
    int result = line_reader_open(&input->lines, input->source, LONGEST_INPUT_LINE);
    result = result < 0 ? input_failed(input, result, error) : read(input, error);
    line_reader_free(&input->lines);
    return result < 0 ? result : problems_finish(&input->problems);
}

static ssize_t read_gzip(void *file, char *buffer, size_t size)
{
    int code;
    int count = gzread(file, buffer, (unsigned)size);
    if (count > 0)
        return count;
    gzerror(file, &code);
    if (code == Z_MEM_ERROR)
        return -ENOMEM;
    return code == Z_OK ? 0 : code == Z_ERRNO ? error_result(errno) : -EBADMSG;
}

int input_read_file(struct input *input, input_reader *read, struct error *error)
{
    const char *path = input->problems.path;
    bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    AUTO_CLOSE int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (is_stdin)
        input->problems.path = "stdin";
    if (fd < 0 || fstat(fd, &status) < 0)
        return input_failed(input, errno, error);
    if (S_ISREG(status.st_mode) && !is_stdin) {
        input->path = path;
        input->modified_ms = status.st_mtim.tv_sec * SECOND_MS + status.st_mtim.tv_nsec / 1000000;
    }
    gzFile file = gzdopen(fd, "rb");
    if (!file)
        return error_no_memory(error);
    take_fd(&fd);
    input->source = (struct byte_source){.read = read_gzip, .stream = file};
    int result = input_read(input, read, error);
    gzclose_r(file);
    return result;
}
