/* The signal state and the descriptors that `run` inherits and must pass on unchanged. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdnoreturn.h>

#include "base/error.h"

struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

/* Blocks every signal. Fills closed standard descriptors with /dev/null, until an exec. */
void inheritance_take(struct inheritance *inheritance);

struct command_exec {
    char **words;
    const struct inheritance *inheritance;
    const struct warner *on_failure;
};

/* Restores what was inherited and execs. If that fails, it says why and returns 126 or 127. */
int exec_command(const struct command_exec *exec);

/* Those that can be caught. */
static inline bool is_stop_signal(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* Returns once the process is continued. */
void stop_by_signal(int signal);
/* The same for a signal that was pending. It returns at once if a SIGCONT has discarded that. */
void stop_by_pending_signal(int signal);

/* Ends by this signal, without a core of its own. */
noreturn void die_by_signal(int signal);
