/* Parses the limits in a job's `config` and in its spooled copy. */
#include "sched/gridengine_spool.h"

#include <string.h>

#include "sched/systems.h"

double gridengine_size_bytes(struct span text)
{
    static const char units[] = "kKmMgGtT";
    const char *unit =
        text.length ? memchr(units, text.start[text.length - 1], sizeof units - 1) : NULL;
    double size;
    text.length -= unit != NULL;
    if (parse_decimal(text, &size) < 0)
        return NAN;
    for (ptrdiff_t place = unit ? unit - units : -1; place >= 0; place -= 2)
        size *= place % 2 ? 1024 : 1000;
    return size;
}

/* The daemon holds the sum over the job's processes to these, so each bounds the whole job. */
int64_t gridengine_memory_limit_bytes(struct span config)
{
    static const char *const names[] = {"h_vmem", "s_vmem", "h_rss", "s_rss"};
    int64_t slots = MAX(bounded_count(setting_text(config, "host_slots"), 1), 1);
    int64_t limit_bytes = UNKNOWN;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        char per_job[32];
        TEXT_FORMAT(per_job, "%s_is_consumable_job", names[i]);
        double bytes = gridengine_size_bytes(setting_text(config, names[i])) *
                       (double)(span_equals(setting_text(config, per_job), "1") ? 1 : slots);
        if (bytes >= 1 && bytes < (double)(MIB * GIB))
            limit_bytes = lowest_known(limit_bytes, (int64_t)bytes);
    }
    return limit_bytes;
}

int64_t gridengine_duration_ms(struct span text)
{
    int64_t total_s = 0;
    int fields = 0;
    for (struct span field; span_split(&text, ':', &field);) {
        int64_t count = field.length ? bounded_count(field, 0) : 0;
        if (!is_known(count) || ++fields > 3)
            return UNKNOWN;
        total_s = total_s * 60 + count;
    }
    return fields != 2 && total_s > 0 ? total_s * SECOND_MS : UNKNOWN;
}

/* Cuts the last of the strings off `bytes`. A NUL goes before each. */
static struct span take_last_string(struct span *bytes)
{
    const char *nul = memrchr(bytes->start, '\0', bytes->length);
    if (!nul)
        return span_of("");
    struct span string = {nul + 1, (size_t)(bytes->start + bytes->length - nul - 1)};
    bytes->length -= string.length + 1;
    return string;
}

/*
 * `config` lacks the times. The spooled job has its queue's limits, lowered to what it asked for,
 * as sixteen strings in a row. Its format is private, so the first two count only where the
 * other fourteen are exactly those of `config`.
 */
int64_t gridengine_time_limit_ms(struct span config, struct span spooled_job)
{
    static const char *const others[] = {"s_cpu",  "h_cpu",   "s_fsize", "h_fsize", "s_data",
                                         "h_data", "s_stack", "h_stack", "s_core",  "h_core",
                                         "s_rss",  "h_rss",   "s_vmem",  "h_vmem"};
    char wanted[512] = "";
    size_t length = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++) {
        struct span value = setting_text(config, others[i]);
        if (!value.length || !span_copy(wanted + length, sizeof wanted - length - 1, value))
            return UNKNOWN;
        length += value.length + 1;
    }
    /* A second NUL marks the end of the row, in which most strings are INFINITY. */
    const char *found = memmem(spooled_job.start, spooled_job.length, wanted, length + 1);
    if (!found)
        return UNKNOWN;
    struct span before = {spooled_job.start, (size_t)(found - spooled_job.start)};
    int64_t hard_ms = gridengine_duration_ms(take_last_string(&before));
    return lowest_known(hard_ms, gridengine_duration_ms(take_last_string(&before)));
}
