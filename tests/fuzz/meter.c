/* The files of energy meters, and the lists of GPUs in schedulers' variables. */
#include "fuzz.h"

#include <string.h>

#include "monitor/node_energy.h"
#include "sched/scheduler.h"

/* Each line is a reading, a second after the one before. */
void fuzz_meter(struct span input)
{
    for (enum meter_kind kind = METER_NONE + 1; kind < METER_KIND_COUNT; kind++) {
        const struct meters meters = {kind, 1, {{.range_uj = kind == METER_RAPL ? GIB * KIB : 0}}};
        struct node_energy energy = {0};
        int64_t now_ms = 0;
        for (struct span rest = input, line; span_split(&rest, '\n', &line);) {
            int64_t value = meter_parse(kind, line), before_uj = energy.total_uj;
            REQUIRE(value >= 0 || !is_known(value));
            node_energy_add(&energy, &meters, &value, now_ms += SECOND_MS);
            REQUIRE(energy.total_uj >= before_uj && energy.covered_ms < now_ms);
        }
    }
    AUTO_FREE char *list = strndup(input.start, input.length);
    REQUIRE(scheduler_count_gpus(list) <= (int64_t)input.length);
}
