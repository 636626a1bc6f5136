/* jobmon top: redraws the terminal. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>

#include "cli/commands/top/top.h"

#define CURSOR_HOME "\033[H"
#define ERASE_LINE "\033[2K"
#define ERASE_BELOW "\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

/* A frame is made first and then drawn over the last, so that nothing flickers. */
static int draw(top_painter *paint, void *context, struct error *error)
{
    struct terminal terminal = terminal_of(stdout);
    AUTO_FREE char *frame = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&frame, &length);
    if (!memory)
        return error_no_memory(error);
    int result = paint(context, &terminal, memory, error);
    if ((fclose(memory) != 0 || !frame) && result == 0)
        result = error_no_memory(error);
    if (result < 0)
        return result;
    struct span line;
    struct span rest = span_trim((struct span){frame, length});
    fputs(CURSOR_HOME WRAP_OFF, stdout);
    for (size_t row = 1; row < terminal.height && span_split(&rest, '\n', &line); row++)
        printf(ERASE_LINE "%.*s\n", (int)line.length, line.start);
    fputs(ERASE_BELOW WRAP_ON, stdout);
    return fflush(stdout) == 0 ? 0 : error_system(error, errno, "cannot write the output");
}

/*
 * Waits for a key, a signal or the time, and says whether to go on. The keyboard is unbuffered only
 * in here, where signals are held back, so the terminal is in order whenever one takes effect.
 */
static bool wait_for_next_frame(int64_t refresh_ms)
{
    static const int held[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(held); i++)
        sigaddset(&signals, held[i]);
    AUTO_CLOSE int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    sigprocmask(SIG_BLOCK, signal_fd >= 0 ? &signals : NULL, &before);

    struct termios modes;
    bool has_keys = signal_fd >= 0 && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                    tcgetattr(STDIN_FILENO, &modes) == 0;
    if (has_keys) {
        struct termios unbuffered = modes;
        unbuffered.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        unbuffered.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &unbuffered);
    }
    struct pollfd waits[] = {{has_keys ? STDIN_FILENO : -1, POLLIN}, {signal_fd, POLLIN}};
    poll(waits, ARRAY_LENGTH(waits), (int)MIN(refresh_ms, INT_MAX));
    char key = ' ';
    bool goes_on = !waits[0].revents || (read(STDIN_FILENO, &key, 1) == 1 && (key | 0x20) != 'q');
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return goes_on;
}

int top_screen_run(top_painter *paint, void *context, int64_t refresh_ms, struct error *error)
{
    /* Scrolls what is on the screen into its history, rather than erasing it. */
    for (size_t row = terminal_of(stdout).height; row > 1; row--)
        putchar('\n');
    int result;
    do
        result = draw(paint, context, error);
    while (result == 0 && wait_for_next_frame(refresh_ms));
    return result;
}
