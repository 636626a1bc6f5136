/* What a command is, and what it is given. Help, parsing and completion are made from these. */
#pragma once

#include <sys/types.h>

#include "base/option.h"
#include "config/settings.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
};

/* A list of options ends with a row whose name is NULL. */
struct option_spec {
    const char *name;       /* without the dashes */
    const char *value_name; /* NULL for a switch; "a|b|c" allows only these */
    const char *help;
    bool is_list; /* it takes several values, separated by commas */
};

struct invocation {
    const struct command *command;
    pid_t parent; /* or this process itself, if its parent has already ended */
    struct settings settings;
    int setting_problems; /* already reported; always 0 unless serves_a_job */
    struct given_option *options;
    size_t option_count;
    char **operands; /* ends with NULL */
    size_t operand_count;
};

enum {
    ANY_NUMBER = -1
};

struct command {
    const char *name;
    const char *operands; /* for the usage line, such as "[PATH...]"; NULL if it takes none */
    int min_operands, max_operands;
    const char *summary;     /* one line, without a full stop */
    const char *description; /* help wraps it; a newline starts a paragraph */
    const char *example;     /* lines of shell */
    const struct option_spec *options[4];
    const char *settings;        /* the keys that matter to it, for help, separated by spaces */
    bool serves_a_job;           /* bad settings are warnings, and it must not disturb the job */
    bool operands_are_a_command; /* options end at the first operand */
    /* If set, the command runs in a child, and the job waits for it no longer than this. */
    int64_t (*limit_ms)(const struct invocation *invocation);
    int (*run)(const struct invocation *invocation); /* returns the exit status */
};

/* Ends with NULL. */
extern const struct command *const commands[];

/* For the commands that have a limit_ms. */
extern const struct option_spec strict_option[];

bool option_given(const struct invocation *invocation, const char *name);
/* The last value given, or `fallback`. */
const char *option_text(const struct invocation *invocation, const char *name,
                        const char *fallback);
/* The same, but an empty value, as from an unset variable, counts as absent and gives NULL. */
const char *option_filled(const struct invocation *invocation, const char *name);
/* for (size_t at = 0; (value = option_next(invocation, "tag", &at));) */
const char *option_next(const struct invocation *invocation, const char *name, size_t *at);

/*
 * These leave *value alone if the option is absent. They return 0, or EXIT_USAGE after saying what
 * is wrong.
 */
int option_count(const struct invocation *invocation, const char *name, int64_t highest,
                 int64_t *value);
int option_duration_ms(const struct invocation *invocation, const char *name, int64_t *value);
int option_size_bytes(const struct invocation *invocation, const char *name, int64_t *value);
int option_instant_ms(const struct invocation *invocation, const char *name, int64_t *value);
