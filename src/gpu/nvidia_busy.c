/* How long an NVIDIA GPU, and each process on it, was busy. */
#include "gpu/nvidia_busy.h"

#include <limits.h>

#include "base/clock.h"
#include "gpu/nvml_api.h"

enum {
    MOST_SAMPLES = 4096,
    USUAL_PERIOD_US = 1000000 / 6,
    LONGEST_PERIOD_US = 1100000,
    SHORTEST_GPM_SPAN_MS = 110,
};

static int compare_samples(const void *a, const void *b)
{
    unsigned long long a_us = ((const struct nv_sample *)a)->at_us;
    unsigned long long b_us = ((const struct nv_sample *)b)->at_us;
    return (a_us > b_us) - (a_us < b_us);
}

static bool is_between(unsigned long long at_us, int64_t since_us, int64_t now_us)
{
    return at_us > (unsigned long long)since_us &&
           at_us <= (unsigned long long)now_us + LONGEST_PERIOD_US;
}

/* UNKNOWN if there is no new one. */
static int64_t sum_samples(struct nvidia_busy *busy, struct nv_sample *samples, size_t count,
                           int64_t now_us)
{
    int64_t busy_us = UNKNOWN;
    qsort(samples, count, sizeof *samples, compare_samples);
    for (size_t i = 0; i < count; i++) {
        if (samples[i].percent > 100 || !is_between(samples[i].at_us, busy->counted_to_us, now_us))
            continue;
        /* An idle GPU may take no samples, so the one after a gap stands for one period only. */
        int64_t gap_us = (int64_t)samples[i].at_us - busy->counted_to_us;
        if (gap_us > LONGEST_PERIOD_US)
            gap_us = busy->period_us ? busy->period_us : USUAL_PERIOD_US;
        else if (is_known(busy_us))
            busy->period_us = gap_us;
        busy_us = add_known(busy_us, gap_us * samples[i].percent / 100);
        busy->counted_to_us = (int64_t)samples[i].at_us;
    }
    return busy_us;
}

void nvidia_busy_of_card(struct nvidia_busy *busy, void *card, int64_t span_ms,
                         struct gpu_look *look)
{
    static struct nv_sample samples[MOST_SAMPLES];
    int64_t now_us = clock_realtime_ms() * 1000, span_us = span_ms * 1000;
    /* At the first look, and when the clock has been set back. */
    if (!busy->counted_to_us || busy->counted_to_us > now_us + LONGEST_PERIOD_US)
        busy->counted_to_us = now_us - span_us;
    unsigned count = MOST_SAMPLES;
    int type = NV_VALUE_UNSIGNED_INT;
    int result = NV(nvmlDeviceGetSamples, card, NV_UTILIZATION_SAMPLES,
                    (unsigned long long)busy->counted_to_us, &type, &count, samples);
    if (result == NV_SUCCESS && type == NV_VALUE_UNSIGNED_INT)
        look->busy_us = sum_samples(busy, samples, MIN(count, MOST_SAMPLES), now_us);
    if (is_known(look->busy_us))
        return;
    int64_t uncounted_us = MAX(now_us - busy->counted_to_us, 0);
    bool keeps_samples = result == NV_SUCCESS || result == NV_NOT_FOUND;
    if (keeps_samples && is_known(look->percent) && uncounted_us <= LONGEST_PERIOD_US) {
        look->busy_us = 0; /* the next sample will cover this time */
        return;
    }
    if (is_known(look->percent))
        look->busy_us = MIN(uncounted_us, span_us + LONGEST_PERIOD_US) * look->percent / 100;
    busy->counted_to_us = now_us;
}

/* Only GPM knows a slice's utilisation. It compares two samples of counters. */
void nvidia_busy_of_slice(struct nvidia_busy *busy, void *card, unsigned instance,
                          struct gpu_look *look)
{
    static struct nv_gpm_query query;
    void **samples = busy->gpm_samples;
    for (size_t i = 0; i < 2; i++) {
        if (!samples[i] && NV(nvmlGpmSampleAlloc, &samples[i]) != NV_SUCCESS)
            return;
    }
    int64_t earlier_ms = busy->gpm_at_ms, now_ms = clock_uptime_ms();
    if (earlier_ms && now_ms - earlier_ms < SHORTEST_GPM_SPAN_MS) {
        look->busy_us = busy->gpm_has_failed ? UNKNOWN : 0;
        return;
    }
    if (NV(nvmlGpmMigSampleGet, card, instance, samples[1]) != NV_SUCCESS) {
        busy->gpm_at_ms = 0;
        busy->gpm_has_failed = true;
        return;
    }
    query.version = NV_GPM_VERSION;
    query.count = 1;
    query.earlier = samples[0];
    query.later = samples[1];
    const struct nv_gpm_metric *metric = &query.metrics[0];
    query.metrics[0] = (struct nv_gpm_metric){.id = NV_GPM_BUSY, .result = NV_NOT_SUPPORTED};
    if (earlier_ms && NV(nvmlGpmMetricsGet, &query) == NV_SUCCESS && metric->result == NV_SUCCESS &&
        metric->value >= 0 && metric->value < 101)
        look->busy_us = (int64_t)((double)(now_ms - earlier_ms) * 10 * metric->value);
    else if (!earlier_ms && !busy->gpm_has_failed)
        look->busy_us = 0;
    busy->gpm_has_failed = !is_known(look->busy_us);
    samples[0] = query.later;
    samples[1] = query.earlier;
    busy->gpm_at_ms = now_ms;
}

static struct gpu_process *find_or_add_ended(struct gpu_look *look, pid_t pid)
{
    for (size_t i = 0; i < look->process_count; i++) {
        if (look->processes[i].pid == pid)
            return &look->processes[i];
    }
    if (look->process_count == MAX_GPU_PROCESSES)
        return NULL;
    look->processes[look->process_count] = (struct gpu_process){.pid = pid, .has_ended = true};
    return &look->processes[look->process_count++];
}

void nvidia_busy_of_processes(void *card, int64_t span_ms, struct gpu_look *look)
{
    static struct nv_process_sample samples[MOST_SAMPLES];
    /* A span shorter than the driver's period may hold no sample, which would read as idle. */
    int64_t now_us = clock_realtime_ms() * 1000;
    int64_t since_us = now_us - (span_ms ? MAX(span_ms * 1000, LONGEST_PERIOD_US) : 0);
    unsigned count = MOST_SAMPLES;
    int result =
        NV(nvmlDeviceGetProcessUtilization, card, samples, &count, (unsigned long long)since_us);
    look->has_process_percents = result == NV_SUCCESS || result == NV_NOT_FOUND;
    for (size_t i = 0; result == NV_SUCCESS && i < MIN(count, MOST_SAMPLES); i++) {
        /* Some drivers pad the list with rubbish. */
        const struct nv_process_sample *sample = &samples[i];
        if (!sample->pid || sample->pid > INT_MAX || !sample->sm || sample->sm > 100 ||
            !is_between(sample->at_us, since_us, now_us))
            continue;
        struct gpu_process *process = find_or_add_ended(look, (pid_t)sample->pid);
        if (process)
            process->percent = (int)sample->sm;
    }
}
