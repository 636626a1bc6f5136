/* Which of the GPUs that a driver lists are the job's. */
#include "gpu/choice.h"

#include <string.h>
#include <strings.h>

enum {
    NO_DEVICE = -1
};

static bool starts_with(const char *name, struct span prefix)
{
    return prefix.length > strlen("GPU-") && strlen(name) >= prefix.length &&
           strncasecmp(name, prefix.start, prefix.length) == 0;
}

/* The form before driver 470: MIG-GPU-UUID/INSTANCE/COMPUTE_INSTANCE. */
static bool is_old_slice_name(const struct gpu_device *device, struct span entry)
{
    char name[2 * GPU_NAME_SIZE];
    TEXT_FORMAT(name, "MIG-%s/%u/%u", device->card_uuid, device->instance,
                device->compute_instance);
    return span_equals_ignoring_case(entry, name);
}

/* As in CUDA, a card that is cut into slices stands for the first of them. */
static int find_by_name(const struct gpu_list *list, struct span entry)
{
    int found = NO_DEVICE;
    for (size_t i = 0; i < list->count; i++) {
        const struct gpu_device *device = &list->devices[i];
        bool names_card = starts_with(device->card_uuid, entry);
        if (!names_card && !starts_with(device->uuid, entry) && !is_old_slice_name(device, entry))
            continue;
        if (found == NO_DEVICE)
            found = (int)i;
        else if (!names_card || list->devices[found].index != device->index)
            return NO_DEVICE;
    }
    return found;
}

/* Indices count within `among` if it is given. */
static int find(const struct gpu_list *list, const struct gpu_choice *among, struct span entry,
                bool *used_index)
{
    int64_t index;
    span_skip_prefix(&entry, "CUDA"); /* HTCondor's CUDA0 */
    if (parse_count(entry, &index) < 0)
        return find_by_name(list, entry);
    *used_index = true;
    if (among)
        return index < (int64_t)among->count ? (int)among->devices[index] : NO_DEVICE;
    for (size_t i = 0; i < list->count; i++) {
        if (list->devices[i].index == index)
            return (int)i;
    }
    return NO_DEVICE;
}

static bool has(const struct gpu_choice *choice, size_t device)
{
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->devices[i] == device)
            return true;
    }
    return false;
}

/* A bad entry ends the list, as it does for the runtime. Returns whether it had an index. */
static bool choose_listed(const struct gpu_list *list, const struct gpu_choice *among,
                          const char *text, struct gpu_choice *choice)
{
    bool used_index = false;
    choice->count = 0;
    for (struct span rest = span_of(text), entry; span_split(&rest, ',', &entry);) {
        int device = find(list, among, span_trim(entry), &used_index);
        if (device == NO_DEVICE)
            break;
        if (!has(choice, (size_t)device))
            choice->devices[choice->count++] = (size_t)device;
    }
    return used_index;
}

/* CUDA counts the fastest first, unless it is told to count as NVML does. */
static bool cuda_order_may_differ(const struct gpu_list *list,
                                  const struct gpu_variables *variables)
{
    const char *order = variables->values[VAR_CUDA_DEVICE_ORDER];
    if (order && strcmp(order, "PCI_BUS_ID") == 0)
        return false;
    for (size_t i = 1; i < list->count; i++) {
        const struct gpu_device *a = &list->devices[i - 1], *b = &list->devices[i];
        if (a->uuid[0] && b->uuid[0] && a->index != b->index && strcmp(a->model, b->model) != 0)
            return true;
    }
    return false;
}

static bool has_mig_slices(const struct gpu_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->devices[i].card_uuid[0])
            return true;
    }
    return false;
}

static void choose_all(const struct gpu_list *list, bool is_by_use, struct gpu_choice *choice)
{
    choice->is_by_use = is_by_use;
    choice->count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!is_by_use || list->devices[i].uuid[0])
            choice->devices[choice->count++] = i;
    }
}

void gpu_choose(const struct gpu_list *list, const struct gpu_variables *variables, bool is_amd,
                struct gpu_choice *choice)
{
    /* Being confined to a card says nothing about whose its slices are. */
    *choice = (struct gpu_choice){
        .is_reserved = (list->is_confined && !has_mig_slices(list)) ||
                       gpu_variables_granted_count(variables) == list->count,
    };
    const char *text = gpu_variables_list(variables, is_amd);
    if (!text) {
        choose_all(list, !choice->is_reserved, choice);
        return;
    }
    bool used_index = choose_listed(list, NULL, text, choice);
    const char *hip = variables->values[VAR_HIP_VISIBLE_DEVICES];
    if (is_amd && hip && hip != text) {
        struct gpu_choice visible = *choice;
        choose_listed(list, &visible, hip, choice);
    }
    /* Inside a device cgroup, the node's own numbers match nothing. */
    if (!choice->count && choice->is_reserved && gpu_list_names_one(text))
        choose_all(list, false, choice);
    else if (!is_amd && used_index && choice->count && choice->count < list->count &&
             cuda_order_may_differ(list, variables))
        choose_all(list, true, choice);
}
