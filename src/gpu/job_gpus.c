/* The job's GPUs: finds them, looks at them, and gives their readings. */
#include "gpu/job_gpus.h"

#include <string.h>

#include "base/clock.h"

/* Compute instances, as in "MIG 1c.3g.20gb", share the memory and counters of one GPU instance. */
static bool is_piece_of_slice(const struct gpu_device *device)
{
    const char *profile = device->is_slice ? strstr(device->model, " MIG ") : NULL;
    return profile && strstr(profile, "c.");
}

/* Slurm sets both makers' variables whatever the GPU, so only one driver is believed. */
static bool find_driver(struct job_gpus *gpus, const char *sysroot)
{
    gpus->driver = &nvidia_driver;
    if (gpus->driver->list(sysroot, &gpus->list, &gpus->problem))
        return true;
    struct gpu_problem problem;
    gpus->driver = &amd_driver;
    gpus->list.is_confined = false;
    if (gpus->driver->list(sysroot, &gpus->list, &problem))
        return true;
    if (problem.status != GPU_NO_LIBRARY && gpus->problem.status == GPU_NO_LIBRARY)
        gpus->problem = problem;
    return false;
}

bool job_gpus_find(struct job_gpus *gpus, const char *sysroot, pid_t environment_of)
{
    /* First, since the process may be gone by the time that a driver has started. */
    struct gpu_variables variables;
    gpu_variables_read(&variables, environment_of);
    bool has_driver = find_driver(gpus, sysroot);
    const struct gpu_choice *choice = &gpus->choice;
    if (has_driver)
        gpu_choose(&gpus->list, &variables, gpus->driver->is_amd, &gpus->choice);
    bool is_share = gpu_variables_say_shared(&variables);
    gpu_variables_free(&variables);
    if (!has_driver)
        return false;
    if (!choice->count && choice->is_by_use)
        return gpu_problem_set(&gpus->problem, GPU_DRIVER_FAILED, "no GPU answers");
    if (!choice->count)
        return gpu_problem_set(&gpus->problem, GPU_NONE_GRANTED,
                               "the job's variables name none of the GPUs here");
    for (size_t i = 0; i < choice->count; i++) {
        const struct gpu_device *device = &gpus->list.devices[choice->devices[i]];
        if (!device->uuid[0])
            return gpu_problem_set(&gpus->problem, GPU_DRIVER_FAILED, "GPU %d does not answer",
                                   device->index);
        gpus->tallies[choice->devices[i]] = (struct gpu_tally){
            .is_slice = device->is_slice,
            .is_by_use = choice->is_by_use,
            .is_reserved = choice->is_reserved,
            .is_granted_as_share = is_share || is_piece_of_slice(device),
            .may_hide_strangers = gpus->owners.is_in_pid_namespace && !gpus->driver->is_amd,
        };
    }
    gpus->found_count = choice->is_by_use ? 0 : choice->count;
    gpus->problem = (struct gpu_problem){
        GPU_NONE_IN_USE, "no GPU is granted to the job by name, so those that it uses will count"};
    return true;
}

static bool has_job(const struct gpu_look *look)
{
    for (size_t i = 0; i < look->process_count; i++) {
        if (look->processes[i].owner == OWNER_JOB)
            return true;
    }
    return false;
}

/* Of a candidate we ask only who is on it, which wakes no sleeping GPU. */
static void look_at(struct job_gpus *gpus, size_t place, int64_t now_ms)
{
    static struct gpu_process processes[MAX_GPU_PROCESSES];
    size_t *chosen = gpus->choice.devices, device = chosen[place];
    struct gpu_tally *tally = &gpus->tallies[device];
    struct gpu_look look = {NOTHING_SEEN, .at_ms = now_ms, .processes = processes};
    if (!tally->started_ms)
        tally->started_ms = tally->at_ms = now_ms;
    gpus->driver->read_processes(device, &look);
    if (place >= gpus->found_count) {
        gpu_owners_place(&gpus->owners, &look);
        if (!has_job(&look)) {
            tally->at_ms = now_ms;
            return;
        }
        chosen[place] = chosen[gpus->found_count];
        chosen[gpus->found_count++] = device;
    }
    gpus->driver->read_figures(device, now_ms - tally->at_ms, &look);
    gpu_owners_place(&gpus->owners, &look);
    gpu_tally_add(tally, &look);
}

void job_gpus_look(struct job_gpus *gpus)
{
    int64_t now_ms = clock_uptime_ms();
    for (size_t place = 0; place < gpus->choice.count; place++)
        look_at(gpus, place, now_ms);
}

static void copy_printable(char *buffer, size_t size, const char *text)
{
    text_copy(buffer, size, text);
    for (char *at = buffer; *at; at++) {
        if (*at < ' ' || *at > '~')
            *at = '?';
    }
}

size_t job_gpus_report(struct job_gpus *gpus, struct gpu_reading round[MAX_GPUS])
{
    size_t count = MAX(gpus->found_count, 1);
    memset(round, 0, count * sizeof *round);
    round->protocol = GPU_PROTOCOL;
    if (!gpus->found_count) {
        round->status = (uint8_t)gpus->problem.status;
        round->started_ms = round->at_ms = clock_uptime_ms();
        copy_printable(round->reason, sizeof round->reason, gpus->problem.reason);
    }
    for (size_t i = 0; i < gpus->found_count; i++) {
        size_t device = gpus->choice.devices[i];
        struct gpu_reading *reading = &round[i];
        reading->protocol = GPU_PROTOCOL;
        reading->index = (uint8_t)i;
        reading->count = (uint8_t)count;
        copy_printable(reading->uuid, sizeof reading->uuid, gpus->list.devices[device].uuid);
        copy_printable(reading->model, sizeof reading->model, gpus->list.devices[device].model);
        gpu_tally_report(&gpus->tallies[device], reading);
    }
    return count;
}
