/* The contents of amdgpu's and KFD's files. */
#include "gpu/amd_files.h"

#include <string.h>

#define PROPERTY(name)                               \
    {                                                \
#name, offsetof(struct kfd_properties, name) \
    }

static const struct {
    const char *name;
    size_t offset;
} property_table[] = {
    PROPERTY(simd_count),       PROPERTY(cpu_cores_count),
    PROPERTY(drm_render_minor), PROPERTY(unique_id),
    PROPERTY(domain),           PROPERTY(location_id),
    PROPERTY(device_id),        PROPERTY(gfx_target_version),
    PROPERTY(size_in_bytes),
};

/* Where the energy counter is in gpu_metrics 1.N. In 1.0 it is narrower, and of no fixed unit. */
static const size_t energy_offsets[] = {[1] = 24, [2] = 24, [3] = 24, [4] = 24, [5] = 88};

/* A unique_id needs all 64 bits. 0 if it is no number. */
static uint64_t parse_unsigned(struct span text)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.start[i] - '0');
        if (digit > 9 || value > (UINT64_MAX - digit) / 10)
            return 0;
        value = value * 10 + digit;
    }
    return value;
}

void kfd_properties_parse(struct span text, struct kfd_properties *properties)
{
    *properties = (struct kfd_properties){0};
    for (struct span line, name; span_split(&text, '\n', &line);) {
        if (!span_split(&line, ' ', &name) || !line.start)
            continue;
        uint64_t value = parse_unsigned(span_trim(line));
        for (size_t i = 0; i < ARRAY_LENGTH(property_table); i++) {
            if (span_equals(name, property_table[i].name))
                memcpy((char *)properties + property_table[i].offset, &value, sizeof value);
        }
    }
}

struct amd_metrics amd_metrics_parse(struct span bytes)
{
    struct amd_metrics metrics = {UNKNOWN, false};
    struct {
        uint16_t size;
        uint8_t format, revision;
    } header;
    uint64_t counter;
    if (bytes.length < sizeof header)
        return metrics;
    memcpy(&header, bytes.start, sizeof header);
    if (header.size != bytes.length)
        return metrics;
    metrics.is_apu = header.format == 2 || header.format == 3;
    size_t offset = header.format == 1 && header.revision < ARRAY_LENGTH(energy_offsets)
                        ? energy_offsets[header.revision]
                        : 0;
    if (!offset || offset + sizeof counter > bytes.length)
        return metrics;
    memcpy(&counter, bytes.start + offset, sizeof counter);
    /* It counts 2^-16 J. A card that lacks it leaves zeros or ones. */
    if (counter && counter != UINT64_MAX)
        metrics.energy_counter_mj =
            (int64_t)((counter >> 16) * 1000 + (counter & 0xFFFF) * 1000 / 0x10000);
    return metrics;
}
