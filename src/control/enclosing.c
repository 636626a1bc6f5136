/* Finds monitors by their inboxes. */
#include "control/enclosing.h"

#include "proc/identity.h"

static bool has_call_to(const struct monitor_calls *calls, pid_t monitor)
{
    for (size_t i = 0; i < calls->count; i++) {
        if (calls->items[i].monitor == monitor)
            return true;
    }
    return false;
}

void monitor_calls_add(struct monitor_calls *calls, struct inbox_address address, pid_t monitor)
{
    int slots = address.kind == INBOX_RUN ? 1 : INBOX_SLOTS;
    for (int slot = 0; slot < slots && calls->count < ARRAY_LENGTH(calls->items); slot++) {
        pid_t found = 0;
        int fd = inbox_connect(address, slot, &found);
        calls->met_full_queue |= fd == -EAGAIN;
        if (fd >= 0 && (!monitor || found == monitor) && !has_call_to(calls, found))
            calls->items[calls->count++] = (struct monitor_call){take_fd(&fd), found};
        close_fd(&fd);
    }
}

void monitor_calls_add_enclosing(struct monitor_calls *calls, pid_t first)
{
    int64_t pid_namespace = identity_of_pid_namespace();
    struct process process = {.parent = first};
    for (int depth = 0; depth < MAX_ANCESTORS && process.parent > 0; depth++) {
        pid_t pid = process.parent;
        monitor_calls_add(calls, inbox_of_process(INBOX_RUN, pid_namespace, pid), 0);
        size_t runs = calls->count;
        monitor_calls_add(calls, inbox_of_process(INBOX_PROCESS, pid_namespace, pid), 0);
        if (calls->count > runs || calls->met_full_queue ||
            identity_read_process(pid, &process) < 0)
            return;
    }
}

void monitor_calls_close(struct monitor_calls *calls)
{
    while (calls->count)
        close(calls->items[--calls->count].fd);
}
