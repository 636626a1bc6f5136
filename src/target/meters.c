/* The kernel's Documentation/power/powercap and Documentation/hwmon describe the files. */
#include "target/meters.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/directory.h"
#include "base/file.h"

/* Keeps every sum of readings in range. */
#define HIGHEST_MICROJOULES (INT64_MAX / MAX_METERS / 2)
#define HIGHEST_MICROWATTS INT64_C(1000000000000)

const struct meter_kind_row meter_kinds[METER_KIND_COUNT] = {
    [METER_CRAY] = {"cray", "the whole node, GPUs included"},
    [METER_RAPL] = {"rapl", "the processors, and memory where it has a meter"},
    [METER_GRACE_MODULE] = {"grace-module", "the processors, memory and GPUs", true},
    [METER_GRACE_SOCKET] = {"grace-socket", "the processors", true},
    [METER_ACPI] = {"acpi", "what the firmware's meter is wired to", true},
    [METER_AMD_HSMP] = {"amd-hsmp", "the processors", true},
};

/* A meter is `file` in each `entry` of `folder` whose `label_file` matches one of `labels`. */
static const struct place {
    const char *folder, *entry, *file;
    const char *label_file, *labels[2];
    bool is_only_one; /* of several, nothing says which include the others */
} places[METER_KIND_COUNT] = {
    [METER_CRAY] = {"cray", "pm_counters", "energy"},
    /* core, uncore and psys overlap the packages, and intel-rapl-mmio repeats them. */
    [METER_RAPL] = {"class/powercap", "intel-rapl:*", "energy_uj", "name", {"package-*", "dram"}},
    [METER_GRACE_MODULE] = {"class/hwmon",
                            "*",
                            "device/power1_average",
                            "device/power1_oem_info",
                            {"Module Power Socket *"}},
    [METER_GRACE_SOCKET] = {"class/hwmon",
                            "*",
                            "device/power1_average",
                            "device/power1_oem_info",
                            {"Grace Power Socket *"}},
    [METER_ACPI] = {"class/hwmon",
                    "*",
                    "device/power1_average",
                    "device/name",
                    {"power_meter"},
                    .is_only_one = true},
    [METER_AMD_HSMP] = {"class/hwmon", "*", "power1_input", "name", {"amd_hsmp_hwmon"}},
};

int64_t meter_parse(enum meter_kind kind, struct span text)
{
    struct span number, unit;
    int64_t value;
    text = span_trim(text);
    if (!span_split(&text, ' ', &number) || parse_count(number, &value) < 0)
        return UNKNOWN;
    if (kind == METER_CRAY) {
        bool is_joules = span_split(&text, ' ', &unit) && span_equals(unit, "J");
        return is_joules && value <= HIGHEST_MICROJOULES / 1000000 ? value * 1000000 : UNKNOWN;
    }
    /* Firmware says 0 W where it has no sensor, and all ones where that has no value. */
    if (meter_kinds[kind].tells_power)
        return value > 0 && value <= HIGHEST_MICROWATTS ? value : UNKNOWN;
    return value <= HIGHEST_MICROJOULES ? value : UNKNOWN;
}

int64_t meter_read(enum meter_kind kind, const struct meter *meter)
{
    char text[96];
    return file_reread(meter->fd, text, sizeof text) < 0 ? UNKNOWN
                                                         : meter_parse(kind, span_of(text));
}

/* The number of the label that it has, or -1. */
static int find_label(const struct place *place, int entry_fd)
{
    char text[128];
    if (!place->label_file)
        return 0;
    if (file_read_at(entry_fd, place->label_file, text, sizeof text) < 0)
        return -1;
    text[strcspn(text, "\n")] = '\0';
    for (int i = 0; i < (int)ARRAY_LENGTH(place->labels) && place->labels[i]; i++) {
        if (fnmatch(place->labels[i], text, 0) == 0)
            return i;
    }
    return -1;
}

/* A meter of power is not read here: firmware can take seconds to answer. */
static int add_if_meter(struct meters *meters, int folder_fd, const char *entry)
{
    const struct place *place = &places[meters->kind];
    AUTO_CLOSE int entry_fd = openat(folder_fd, entry, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int label = entry_fd < 0 ? -1 : find_label(place, entry_fd);
    if (label < 0)
        return 0;
    if (meters->count == (place->is_only_one ? 1 : MAX_METERS))
        return -E2BIG;
    int fd = openat(entry_fd, place->file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_result(errno);
    struct meter *meter = &meters->items[meters->count++];
    *meter = (struct meter){fd, .is_memory = label == 1};
    if (meters->kind == METER_RAPL &&
        (file_read_count_at(entry_fd, "max_energy_range_uj", &meter->range_uj) < 0 ||
         meter->range_uj > HIGHEST_MICROJOULES))
        return -ENODATA;
    bool answers =
        meter_kinds[meters->kind].tells_power || is_known(meter_read(meters->kind, meter));
    return answers ? 0 : -ENODATA;
}

static int open_kind(struct meters *meters, const char *sysroot, struct error *error)
{
    const struct place *place = &places[meters->kind];
    char path[PATH_MAX], buffer[1024];
    TEXT_FORMAT(path, "%s/sys/%s", sysroot ? sysroot : "", place->folder);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct directory directory = {fd, buffer, sizeof buffer};
    for (struct directory_entry entry; fd >= 0 && directory_next(&directory, &entry);) {
        int result =
            fnmatch(place->entry, entry.name, 0) == 0 ? add_if_meter(meters, fd, entry.name) : 0;
        if (result == -E2BIG)
            return error_set(error, E2BIG, "%.400s has more meters than can be added up", path);
        if (result < 0)
            return error_system(error, result, "cannot read %.400s/%s/%s", path, entry.name,
                                place->file);
    }
    return meters->count ? 0 : -ENOENT;
}

int meters_open(struct meters *meters, const char *sysroot, struct error *error)
{
    int failure = error_set(error, ENOENT, "this machine has no meter that jobmon knows");
    for (enum meter_kind kind = METER_NONE + 1; kind < METER_KIND_COUNT; kind++) {
        *meters = (struct meters){kind};
        int result = open_kind(meters, sysroot, failure == -ENOENT ? error : NULL);
        if (result == 0)
            return 0;
        meters_close(meters);
        failure = failure == -ENOENT ? result : failure;
    }
    return failure;
}

void meters_close(struct meters *meters)
{
    for (size_t i = 0; i < meters->count; i++)
        close(meters->items[i].fd);
    *meters = (struct meters){0};
}
