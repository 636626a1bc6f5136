/* What `torment` shares, through a mapped file, with the processes that preload the injector. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#define INJECTION_VARIABLE "INJECTION_FILE"

enum fault {
    FAULT_NONE,
    FAULT_IO_ONCE,     /* the Nth I/O call fails with EIO */
    FAULT_IO_ONWARD,   /* and so do all after it */
    FAULT_DISK_FULL,   /* the Nth write to a file is cut short, and the disk stays full */
    FAULT_HEAP_ONCE,   /* the Nth allocation fails */
    FAULT_HEAP_ONWARD, /* and so do all after it */
    FAULT_DELETION,    /* the spool is deleted while a monitor waits for the Nth time */
    FAULT_KILL,        /* whoever makes the Nth I/O call is killed */
    FAULT_RANDOM_KILL, /* `torment` kills, after a random time */
};

struct injection {
    enum fault fault;
    long nth;
    atomic_long calls;      /* of the fault's kind, in all processes together */
    char struck[32];        /* the function that failed first, or "" */
    bool strikes_in_parser; /* allocations inside libconfuse count too */
    /* A monitor stops itself where it would wait. Once continued, it finds that time has passed. */
    atomic_bool is_stepping;
    atomic_long waited_ms;
};
