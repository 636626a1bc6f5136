/* `doctor` on the job's GPUs and the node's energy meters. */
#include <string.h>

#include "base/clock.h"
#include "cli/commands/doctor/doctor.h"
#include "monitor/gpu_helper.h"
#include "proc/process.h"
#include "target/meters.h"
#include "target/survey.h"

enum {
    /* Without persistence mode, a driver takes a second or two for each GPU. */
    DRIVER_WAIT_MS = 20000
};

#define DRIVER_REMEDY "check that nvidia-smi or amd-smi works in the job, or set gpu = off"

struct gpu_check {
    struct gpu_reading gpus[MAX_GPUS];
    size_t count;
    struct error reason; /* why there are none */
    const char *remedy;  /* NULL if that is no problem */
};

static void fail_check(struct gpu_check *check, int result, struct gpu_helper *helper)
{
    gpu_helper_end(helper);
    check->count = 0;
    check->remedy = result == -EPROTO ? "install it from the same release" : DRIVER_REMEDY;
    if (result == -EPROTO)
        error_format(&check->reason, GPU_HELPER_NAME " is of another release");
    else if (result == -EPIPE)
        error_format(&check->reason, GPU_HELPER_NAME " ended with status %d",
                     process_exit_status(helper->wait_status));
    else
        error_format(&check->reason, "the driver did not answer in %s",
                     format_duration(DRIVER_WAIT_MS).text);
}

static void take_round(struct gpu_check *check, struct gpu_helper *helper, bool is_expected)
{
    int64_t deadline_ms = clock_uptime_ms() + DRIVER_WAIT_MS;
    struct gpu_reading reading;
    do {
        int result = gpu_helper_await(helper, deadline_ms) ? gpu_helper_receive(helper, &reading)
                                                           : -ETIMEDOUT;
        if (result < 0) {
            fail_check(check, result, helper);
            return;
        }
        if (reading.status != GPU_MEASURED) {
            bool is_fault = reading.status != GPU_NONE_IN_USE &&
                            (is_expected || reading.status != GPU_NONE_GRANTED);
            error_format(&check->reason, "%s", reading.reason);
            check->remedy = is_fault ? DRIVER_REMEDY : NULL;
            return;
        }
        check->gpus[check->count++] = reading;
    } while (reading.index + 1 < reading.count && check->count < MAX_GPUS);
}

/* Asks in the way that a monitor does. */
static void find_gpus(struct gpu_check *check, const struct monitor_request *request,
                      const struct target *target)
{
    struct gpu_plan plan = {0};
    struct gpu_helper helper;
    gpu_plan_make(&plan, request, target);
    if (!plan.is_wanted) {
        error_format(&check->reason, "%s",
                     request->gpu == GPU_CHOICE_OFF
                         ? "gpu is set to off"
                         : "no variable gives the job a GPU, and it can open none");
        return;
    }
    int result = gpu_helper_start(&helper, &plan, target, request_first_process(&request->target));
    if (result < 0) {
        error_format_system(&check->reason, -result, "cannot start " GPU_HELPER_NAME);
        check->remedy = "install " GPU_HELPER_NAME " beside jobmon";
        return;
    }
    take_round(check, &helper, plan.is_expected);
    gpu_helper_end(&helper);
}

static void show_gpu(struct sheet *sheet, const struct gpu_reading *gpu)
{
    struct label label;
    TEXT_FORMAT(label.text, "GPU %d", gpu->index);
    sheet_line(sheet, label.text, "%s, %s, %s%s%s%s", gpu->model, gpu->uuid,
               is_known(gpu->memory_limit_bytes) ? format_bytes(gpu->memory_limit_bytes).text
                                                 : "memory unknown",
               gpu->flags & GPU_IS_SLICE ? ", a MIG slice" : "",
               gpu->flags & GPU_IS_SHARED ? ", shared with other jobs" : "",
               gpu->flags & GPU_IS_LOST ? ", not answering" : "");
    TEXT_FORMAT(label.text, "%d", gpu->index);
    sheet_text(sheet, (struct fact_key){"gpu", label.text, "uuid"}, gpu->uuid);
    sheet_text(sheet, (struct fact_key){"gpu", label.text, "model"}, gpu->model);
    sheet_fact(sheet, (struct fact_key){"gpu", label.text, "memory_limit_bytes"}, CELL_BYTES,
               (union cell){.integer = gpu->memory_limit_bytes});
}

static void check_gpus(struct sheet *sheet, const struct monitor_request *request,
                       const struct target *target)
{
    struct gpu_check check = {0};
    int64_t granted = target->job.gpus;
    find_gpus(&check, request, target);
    if (is_known(granted))
        sheet_line(sheet, "GPUs granted", "%jd", (intmax_t)granted);
    sheet_fact(sheet, (struct fact_key){"gpu", NULL, "measured"}, CELL_COUNT,
               (union cell){.integer = (int64_t)check.count});
    sheet_text(sheet, (struct fact_key){"gpu", NULL, "reason"}, check.reason.text);
    for (size_t i = 0; i < check.count; i++)
        show_gpu(sheet, &check.gpus[i]);
    if (!check.count)
        sheet_line(sheet, "GPUs", "none measured: %s", check.reason.text);
#ifdef JOBMON_STATIC
    sheet_line(sheet, "static build", "%s",
               "it reads GPUs through a " GPU_HELPER_NAME " of the usual build, put beside it");
#endif
    if (check.remedy)
        sheet_problem(sheet, check.remedy, "There are no GPU figures: %s.", check.reason.text);
    else if (check.count && (int64_t)check.count < granted)
        sheet_problem(sheet, "run jobmon before the script narrows CUDA_VISIBLE_DEVICES",
                      "Only %zu of the job's %jd GPUs can be seen, so its GPU totals are unknown.",
                      check.count, (intmax_t)granted);
}

/* Most jobs have no meter that they may read, so that is no problem. */
static void check_meters(struct sheet *sheet, const char *sysroot, bool has_whole_node)
{
    struct meters meters;
    struct error reason;
    bool is_found = meters_open(&meters, sysroot, &reason) == 0;
    const struct meter_kind_row *kind = &meter_kinds[meters.kind];
    if (is_found) {
        sheet_line(sheet, "energy meters", "%zu (%s), for %s", meters.count, kind->name,
                   kind->covers);
        error_format(&reason, "%s",
                     has_whole_node ? "" : "no scheduler has given the job all of this node");
    }
    sheet_line(sheet, "node energy", "%s%s", reason.text[0] ? "not measured: " : "measured",
               reason.text);
    sheet_text(sheet, (struct fact_key){"node_energy", NULL, "meter"}, kind->name);
    sheet_fact(sheet, (struct fact_key){"node_energy", NULL, "meters"}, CELL_COUNT,
               (union cell){.integer = (int64_t)meters.count});
    sheet_text(sheet, (struct fact_key){"node_energy", NULL, "reason"}, reason.text);
    meters_close(&meters);
}

void doctor_check_devices(struct sheet *sheet, const struct monitor_request *request,
                          const struct target *target)
{
    sheet_heading(sheet, "GPUs and energy");
    check_gpus(sheet, request, target);
    check_meters(sheet, request->target.sysroot, target->has_whole_node);
}
