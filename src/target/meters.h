/* The meters that measure a node's energy: finding them, and reading one. */
#pragma once

#include "base/error.h"
#include "base/number.h"

enum meter_kind {
    METER_NONE,
    METER_CRAY,
    METER_RAPL,
    /* The rest tell power, not energy. */
    METER_GRACE_MODULE,
    METER_GRACE_SOCKET,
    METER_ACPI,
    METER_AMD_HSMP,
    METER_KIND_COUNT,
};

enum {
    MAX_METERS = 32
};

struct meter {
    int fd;
    bool is_memory;   /* RAPL's dram */
    int64_t range_uj; /* at which the counter begins again; 0 if it never does */
};

/* All of one kind, since kinds overlap. Zeroed, there are none. It holds no pointers. */
struct meters {
    enum meter_kind kind;
    size_t count;
    struct meter items[MAX_METERS];
};

struct meter_kind_row {
    const char *name, *covers; /* for `doctor` */
    bool tells_power;
};

extern const struct meter_kind_row meter_kinds[METER_KIND_COUNT];

/*
 * Opens the first kind of which every meter may be read. Else it fails, with -ENOENT if the machine
 * has none. Descriptors are close-on-exec. `sysroot` may be NULL.
 */
int meters_open(struct meters *meters, const char *sysroot, struct error *error);
void meters_close(struct meters *meters);

/* Microjoules or microwatts; or UNKNOWN. */
int64_t meter_read(enum meter_kind kind, const struct meter *meter);
/* The same from a file's text, which may be anything. */
int64_t meter_parse(enum meter_kind kind, struct span text);
