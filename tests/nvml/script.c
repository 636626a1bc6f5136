/* Reads the fake NVML's script. A mistake in it aborts. */
#include "script.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static _Noreturn void reject(const char *word)
{
    fprintf(stderr, "fake NVML: bad script at '%s'\n", word ? word : "");
    abort();
}

static int64_t number(const char *text)
{
    char *end;
    if (!text)
        reject(text);
    if (strcmp(text, "unknown") == 0)
        return -1;
    int64_t value = strtoll(text, &end, 0);
    if (end == text)
        reject(text);
    return value * (*end == 'G' ? GIB : *end == 'M' ? MIB : 1);
}

#define TAKE_NUMBER(object, field) \
    (strcmp(key, #field) == 0 && ((object)->field = number(value), true))
#define TAKE_TEXT(object, field) \
    (strcmp(key, #field) == 0 && snprintf((object)->field, sizeof(object)->field, "%s", value) >= 0)

static void set_device(struct fake_device *device, const char *key, char *value)
{
    if (strcmp(key, "xids") == 0) {
        while (value && device->xid_count < ARRAY_LENGTH(device->xids))
            device->xids[device->xid_count++] = number(strsep(&value, ","));
    } else if (strcmp(key, "bursts") == 0) {
        device->burst_ms = number(strsep(&value, "/"));
        device->burst_period_ms = number(value);
    } else if (TAKE_TEXT(device, name)) {
        for (char *at; (at = strchr(device->name, '_'));)
            *at = ' ';
    } else if (!(TAKE_TEXT(device, uuid) || TAKE_NUMBER(device, util) ||
                 TAKE_NUMBER(device, activity) || TAKE_NUMBER(device, memory) ||
                 TAKE_NUMBER(device, total) || TAKE_NUMBER(device, power) ||
                 TAKE_NUMBER(device, limit) || TAKE_NUMBER(device, throttle) ||
                 TAKE_NUMBER(device, energy) || TAKE_NUMBER(device, error) ||
                 TAKE_NUMBER(device, lost) || TAKE_NUMBER(device, ones))) {
        reject(key);
    }
}

static void add_device(struct fake_machine *machine, bool is_slice, char *words)
{
    int position = machine->count++;
    if (position == FAKE_MOST || (is_slice && !position))
        reject(words);
    struct fake_device *device = &machine->devices[position];
    *device = (struct fake_device){.name = "NVIDIA A100-SXM4-80GB",
                                   .card = position,
                                   .total = 80 * GIB,
                                   .power = 60,
                                   .limit = 400,
                                   .energy = UNKNOWN};
    if (is_slice) {
        device->card = device[-1].card;
        device->instance = position - device->card;
    }
    snprintf(device->uuid, sizeof device->uuid, "%s-%08x-1111-2222-3333-444444444444",
             is_slice ? "MIG" : "GPU", 0xa0000000U + (unsigned)position);
    for (char *value; (value = strsep(&words, " "));) {
        const char *key = strsep(&value, "=");
        if (value)
            set_device(device, key, value);
    }
}

static void add_process(struct fake_machine *machine, char *words)
{
    struct fake_device *device = machine->count ? &machine->devices[machine->count - 1] : NULL;
    if (!device || device->process_count == ARRAY_LENGTH(device->processes))
        reject(words);
    struct fake_process *process = &device->processes[device->process_count++];
    *process = (struct fake_process){.copies = 1, .kind = "compute"};
    for (char *value; (value = strsep(&words, " "));) {
        const char *key = strsep(&value, "=");
        if (value && !(TAKE_NUMBER(process, pid) || TAKE_NUMBER(process, memory) ||
                       TAKE_NUMBER(process, util) || TAKE_NUMBER(process, copies) ||
                       TAKE_NUMBER(process, age_ms) || TAKE_TEXT(process, kind)))
            reject(key);
    }
}

static int misbehave(const char *verb, char *words, const char *call)
{
    const char *ending = strsep(&words, " ");
    if (!ending)
        reject(verb);
    if (strlen(ending) > strlen(call) || strcmp(call + strlen(call) - strlen(ending), ending) != 0)
        return 0;
    if (strcmp(verb, "fail") == 0)
        return (int)number(words);
    if (strcmp(verb, "print") == 0) {
        dprintf(STDOUT_FILENO, "NVML says hello on stdout\n");
        dprintf(STDERR_FILENO, "NVML says hello on stderr\n");
        return 0;
    }
    if (strcmp(verb, "hold") == 0) {
        (void)mmap(NULL, (size_t)number(words), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        return 0;
    }
    if (strcmp(verb, "burn") == 0) {
        while (clock() < number(words) * (CLOCKS_PER_SEC / 1000)) {
        }
        return 0;
    }
    if (strcmp(verb, "crash") == 0) {
        signal(SIGSEGV, SIG_DFL); /* past a sanitizer's handler */
        raise(SIGSEGV);
    }
    while (strcmp(verb, "hang") == 0)
        pause();
    reject(verb);
}

int fake_enter(const char *call, struct fake_machine *machine)
{
    const char *path = getenv("FAKE_NVML");
    AUTO_FCLOSE FILE *script = path ? fopen(path, "re") : NULL;
    int result = 0;
    machine->count = 0;
    for (char line[1024]; script && fgets(line, sizeof line, script);) {
        line[strcspn(line, "\n")] = '\0';
        char *words = line + strspn(line, " ");
        const char *verb = strsep(&words, " ");
        if (strcmp(verb, "gpu") == 0 || strcmp(verb, "slice") == 0)
            add_device(machine, verb[0] == 's', words);
        else if (strcmp(verb, "process") == 0)
            add_process(machine, words);
        else if (verb[0] && !result)
            result = misbehave(verb, words, call);
    }
    return result;
}
