/* The fuzz targets for the variables that name GPUs, and for AMD's files. */
#include "fuzz.h"
#include "gpu/amd_files.h"
#include "gpu/choice.h"

/* The input is an environment, a variable a line. */
void fuzz_gpu_variables(struct span input)
{
    static struct gpu_list list = {
        {
            {"GPU-aa11", "A100"},
            {"GPU-aa22", "T4", .index = 1},
            {"MIG-bb11", "H100", "GPU-cc11", 1, 0, 2, true},
            {"MIG-bb22", "H100", "GPU-cc11", 2, 0, 2, true},
            {"", "", .index = 3},
        },
        5,
    };
    struct gpu_variables variables = {0};
    list.is_confined = input.length % 2;
    for (struct span line; span_split(&input, '\n', &line);)
        gpu_variables_take(&variables, line);
    gpu_variables_say_shared(&variables);
    for (int is_amd = 0; is_amd < 2; is_amd++) {
        struct gpu_choice choice;
        bool is_chosen[MAX_GPUS] = {0};
        gpu_choose(&list, &variables, is_amd, &choice);
        for (size_t i = 0; i < choice.count; i++) {
            REQUIRE(choice.devices[i] < list.count && !is_chosen[choice.devices[i]]);
            is_chosen[choice.devices[i]] = true;
        }
    }
    gpu_variables_free(&variables);
}

void fuzz_amd_files(struct span input)
{
    struct kfd_properties properties;
    kfd_properties_parse(input, &properties);
    int64_t energy_mj = amd_metrics_parse(input).energy_counter_mj;
    REQUIRE(!is_known(energy_mj) || energy_mj >= 0);
}
