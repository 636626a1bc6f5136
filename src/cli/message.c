/* Messages on stderr. */
#include "cli/message.h"

#include <signal.h>
#include <stdarg.h>
#include <string.h>

#include "base/file.h"
#include "base/stderr.h"

static bool is_bounded;

void say_within_bounds(void)
{
    is_bounded = true;
}

/* A closed pipe on stderr must not kill a command that a job script depends on. */
void say_text(const char *text)
{
    struct sigaction ignore = {.sa_handler = SIG_IGN};
    struct sigaction before;
    sigaction(SIGPIPE, &ignore, &before);
    if (is_bounded)
        stderr_write_bounded(text);
    else
        file_write_all(STDERR_FILENO, text, strlen(text));
    sigaction(SIGPIPE, &before, NULL);
}

__attribute__((format(printf, 2, 0))) static void say_list(const char *prefix, const char *format,
                                                           va_list arguments)
{
    char text[2048];
    char printable[4096];
    char line[4200];
    (void)vsnprintf(text, sizeof text, format, arguments);
    TEXT_FORMAT(line, "jobmon: %s%s\n", prefix, text_printable(printable, sizeof printable, text));
    say_text(line);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list("", format, arguments);
    va_end(arguments);
}

void say_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list("warning: ", format, arguments);
    va_end(arguments);
}

int say_failure(const struct error *error)
{
    say("%s", error->text);
    return EXIT_FAILURE;
}

int say_usage(const struct invocation *invocation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list("", format, arguments);
    va_end(arguments);
    char line[80];
    TEXT_FORMAT(line, "Try 'jobmon %s%s--help'.\n", invocation ? invocation->command->name : "",
                invocation ? " " : "");
    say_text(line);
    return EXIT_USAGE;
}

static void pass_problem(void *context, const char *message)
{
    (void)context;
    say("%s", message);
}

static void pass_warning(void *context, const char *message)
{
    (void)context;
    say_warning("%s", message);
}

const struct warner stderr_problems = {.warn = pass_problem};
const struct warner stderr_warnings = {.warn = pass_warning};
