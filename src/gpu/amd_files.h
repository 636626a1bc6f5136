/* The contents of amdgpu's and KFD's files, which may be anything. */
#pragma once

#include "base/number.h"

/* A node of KFD's topology, or one of its banks of memory. What the file lacks is 0. */
struct kfd_properties {
    uint64_t simd_count, cpu_cores_count;
    uint64_t drm_render_minor;
    uint64_t unique_id, domain, location_id;
    uint64_t device_id, gfx_target_version;
    uint64_t size_in_bytes;
};

void kfd_properties_parse(struct span text, struct kfd_properties *properties);

struct amd_metrics {
    int64_t energy_counter_mj; /* UNKNOWN in a version that we do not know */
    bool is_apu;
};

struct amd_metrics amd_metrics_parse(struct span bytes);
