/* Stderr cannot be made non-blocking, since other processes share that flag. */
#include "base/stderr.h"

#include <limits.h>
#include <poll.h>
#include <string.h>

#include "base/detach.h"
#include "base/file.h"

enum {
    WAIT_MS = 500
};

static bool is_stderr(int fd)
{
    return fd == STDERR_FILENO;
}

static void write_text(void *text)
{
    file_write_all(STDERR_FILENO, text, strlen(text));
}

void stderr_write_bounded(const char *text)
{
    static int wait_ms = WAIT_MS;
    int result = call_in_child(&(struct child_call){write_text, (void *)text, wait_ms, is_stderr});
    if (result == 0 || result == -ECHILD)
        return;
    /* With no child to be had, write no more than a pipe that has any room is sure to take. */
    if (result != -ETIMEDOUT && poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, wait_ms) > 0)
        file_write_all(STDERR_FILENO, text, strnlen(text, PIPE_BUF));
    else
        wait_ms = 0;
}
