/* The parts of `torment`, which runs jobmon again and again under faults. */
#pragma once

#include <sys/types.h>

#include "base/number.h"
#include "injector.h"
#include "model/job.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    MESSAGES_SIZE = 16384
};

extern struct injection *injection;

/* Reports a broken promise, with the trial and what jobmon said. The trials go on. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : complain(__VA_ARGS__))
void complain(const char *format, ...) PRINTF_LIKE(1);

/* From 0 to `bound` - 1, from a fixed seed. */
unsigned random_below(unsigned bound);
void sleep_us(int64_t duration_us);
int64_t monotonic_us(void);

/* This process adopts orphans, so every monitor is its child, whose pid cannot change hands. */
void children_adopt_orphans(void);
/* Starts a program in a process group of its own. Its output is added to messages(). */
pid_t child_spawn(const char *const words[]);
/* A child that does nothing until it is killed. */
pid_t child_spawn_idle(void);
/* Waits for one child, or with -1 for any. Returns its pid, or -1 if there is none. */
pid_t child_wait(pid_t pid, int *status, int options);
/* Returns the wait status. */
int child_run(const char *const words[]);
int child_run_without_fault(const char *const words[]);
/* Signals every child but `spared`, and returns how many there were. */
int children_signal(int number, pid_t spared);
/* Waits until no child is left. None may have crashed. */
void children_reap(void);
/* What the programs have said since the last messages_clear(). */
const char *messages(void);
void messages_clear(void);

/* Each runs one trial under the fault in `injection`. `operands` are the command line's. */
void trial_of_monitor(char **operands);
void trial_of_requeue(char **operands);
void trial_of_run(char **operands);
void trial_of_load(char **operands);
void trial_of_query(char **operands);
void trial_of_storm(char **operands);

/* A new spool for this trial, which jobmon finds through the environment. */
const char *spool_renew(void);

struct folder_findings {
    int count;
    int complete_count; /* with an exit status and a series */
    bool has_log;
    struct job *latest;
    size_t point_count; /* in its series */
};

/* Every folder in the spool must be readable. */
struct folder_findings spool_check(const char *spool);
