/* What a process's program is called. No argument but a script's name is ever kept. */
#pragma once

#include "proc/process.h"

enum {
    PROGRAM_NAME_SIZE = 48
};

struct program_name {
    char text[PROGRAM_NAME_SIZE]; /* "" if unknown */
    bool is_interpreted;          /* so another process of this executable may have another name */
};

/* Takes a command line a word at a time. Zero all but the first two members. */
struct command_reader {
    struct program_name *name; /* begins as the executable's */
    const char *short_name;    /* the kernel's, from struct process */
    const struct interpreter *interpreter;
    bool has_begun, skips_next, follows_script_word;
};

/* The context is the reader. Returns 0 while it wants more. */
int command_reader_take(void *context, struct span word);

/*
 * Reading the command line waits for the process's memory lock, so that is optional. Returns false
 * if the name is only the best so far, as it also is in the middle of an exec.
 */
bool program_name_read(int proc_fd, const struct process *process, bool with_command_line,
                       struct program_name *name);
