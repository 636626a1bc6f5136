/*
 * The machine that the fake NVML shows. It is read from the file $FAKE_NVML at every call, so a
 * test changes it by renaming another file over it. Each line is one of:
 *
 *   gpu [KEY=VALUE...]      uuid, name (with _ for a space), util and activity (%), memory and
 * total (sizes), power and limit (W), throttle (NVML's bits), xids (a list, to which more may be
 * added), energy (mJ; without it, power is integrated), bursts=ON_MS/PERIOD_MS (busy only then, and
 * only the samples show it), error (what its handle gives), lost=1, ones=1 (figures are all ones)
 *   slice [KEY=VALUE...]    of the gpu above: uuid, name, util, memory, total, xids
 *   process [KEY=VALUE...]  on the gpu or slice above: pid, memory (or "unknown"), util, copies,
 *                           kind (compute, graphics, mps, or ended: in the samples only), age_ms
 *   fail CALL CODE, hang CALL, crash CALL, print CALL, hold CALL SIZE, burn CALL MS
 *                           CALL is the end of a function's name, such as Init_v2 or GetSamples
 */
#pragma once

#include "base/number.h"

enum {
    FAKE_MOST = 80
};

struct fake_process {
    int64_t pid, memory, util, copies, age_ms;
    char kind[16];
};

struct fake_device {
    char uuid[96], name[96];
    int card;     /* its own position, unless it is a slice */
    int instance; /* of a slice, from 1 */
    int64_t util, activity, memory, total, power, limit, throttle, energy, error, lost, ones;
    int64_t burst_ms, burst_period_ms;
    int64_t xids[8];
    size_t xid_count, process_count;
    struct fake_process processes[8];
};

struct fake_machine {
    struct fake_device devices[FAKE_MOST];
    int count;
};

/* Reads the script, and does what it says of this call. Returns the code to fail with, or 0. */
int fake_enter(const char *call, struct fake_machine *machine);
