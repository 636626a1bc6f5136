/* Reads a thread's state, wait channel and system call, and puts them in plain words. */
#include "proc/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

#include "proc/files.h"

enum subject {
    ON_NOTHING,
    ON_DESCRIPTOR, /* the first argument */
    ON_ADDRESS,
};

static const char for_lock[] = "waits for a lock or a condition";
static const char for_input[] = "waits for input";
static const char to_write[] = "waits to write";
static const char for_events[] = "waits for events";
static const char for_timer[] = "waits for a timer";
static const char for_child[] = "waits for a child process";
static const char for_signal[] = "waits for a signal";
static const char for_connection[] = "waits for a connection";
static const char for_storage[] = "waits for storage";
static const char for_file_system[] = "waits for the file system";
static const char for_file_lock[] = "waits for a file lock";
static const char to_open[] = "waits to open a file";

#define CALL(name, meaning, subject)        \
    {                                       \
        SYS_##name, #name, meaning, subject \
    }

/* The calls in which a thread can stay for long. */
static const struct call {
    long number;
    const char *name, *meaning;
    enum subject subject;
} calls[] = {
    CALL(futex, for_lock, ON_ADDRESS),
    CALL(read, for_input, ON_DESCRIPTOR),
    CALL(readv, for_input, ON_DESCRIPTOR),
    CALL(pread64, for_input, ON_DESCRIPTOR),
    CALL(recvfrom, for_input, ON_DESCRIPTOR),
    CALL(recvmsg, for_input, ON_DESCRIPTOR),
    CALL(write, to_write, ON_DESCRIPTOR),
    CALL(writev, to_write, ON_DESCRIPTOR),
    CALL(pwrite64, to_write, ON_DESCRIPTOR),
    CALL(sendto, to_write, ON_DESCRIPTOR),
    CALL(sendmsg, to_write, ON_DESCRIPTOR),
    CALL(splice, "waits to pass data on", ON_NOTHING),
    CALL(ppoll, for_events, ON_NOTHING),
    CALL(pselect6, for_events, ON_NOTHING),
    CALL(epoll_pwait, for_events, ON_NOTHING),
    CALL(nanosleep, for_timer, ON_NOTHING),
    CALL(clock_nanosleep, for_timer, ON_NOTHING),
    CALL(restart_syscall, "goes on with a timed wait", ON_NOTHING),
    CALL(wait4, for_child, ON_NOTHING),
    CALL(waitid, for_child, ON_NOTHING),
    CALL(rt_sigsuspend, for_signal, ON_NOTHING),
    CALL(rt_sigtimedwait, for_signal, ON_NOTHING),
    CALL(accept4, for_connection, ON_DESCRIPTOR),
    CALL(connect, "waits to connect", ON_DESCRIPTOR),
    CALL(openat, to_open, ON_NOTHING),
    CALL(close, for_file_system, ON_DESCRIPTOR),
    CALL(getdents64, for_file_system, ON_DESCRIPTOR),
    CALL(fsync, for_storage, ON_DESCRIPTOR),
    CALL(fdatasync, for_storage, ON_DESCRIPTOR),
    CALL(msync, for_storage, ON_NOTHING),
    CALL(io_getevents, for_storage, ON_NOTHING),
    CALL(flock, for_file_lock, ON_DESCRIPTOR),
    CALL(fcntl, for_file_lock, ON_DESCRIPTOR),
    CALL(ioctl, "waits for a device", ON_DESCRIPTOR),
#ifdef SYS_poll /* newer architectures lack these */
    CALL(poll, for_events, ON_NOTHING),
    CALL(select, for_events, ON_NOTHING),
    CALL(epoll_wait, for_events, ON_NOTHING),
    CALL(pause, for_signal, ON_NOTHING),
    CALL(open, to_open, ON_NOTHING),
#endif
#ifdef SYS_accept
    CALL(accept, for_connection, ON_DESCRIPTOR),
#endif
#ifdef SYS_newfstatat
    CALL(newfstatat, for_file_system, ON_NOTHING),
#endif
#ifdef SYS_semtimedop
    CALL(semtimedop, "waits for a semaphore", ON_NOTHING),
#endif
};

/* Where ptrace rules hide the system call, a part of the wait channel's name still tells much. */
static const struct channel {
    const char *part, *meaning;
} channels[] = {
    {"futex", for_lock},           {"pipe_read", for_input},     {"tty_read", for_input},
    {"pipe_write", to_write},      {"nanosleep", for_timer},     {"do_wait", for_child},
    {"poll", for_events},          {"select", for_events},       {"sigsuspend", for_signal},
    {"sigtimedwait", for_signal},  {"accept", for_connection},   {"nfs", for_file_system},
    {"rpc_", for_file_system},     {"io_schedule", for_storage}, {"locks_", for_file_lock},
    {"wait_for_partner", to_open},
};

static ssize_t read_thread_file(int proc_fd, pid_t pid, pid_t tid, const char *file, char *text,
                                size_t size)
{
    char name[48] = "task/";
    char *at = name + strlen(name);
    at += text_put_digits(at, (uint64_t)tid);
    *at++ = '/';
    text_copy(at, (size_t)(name + sizeof name - at), file);
    return proc_file_read(proc_fd, pid, name, text, size);
}

/* "202 0x55d0 0x80 ...", "running", or "-1 ..." outside a call (the kernel's fs/proc/base.c). */
static void parse_call(const char *text, struct thread *thread)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || number < 0)
        return;
    thread->call = number;
    for (size_t i = 0; i < ARRAY_LENGTH(thread->arguments); i++)
        thread->arguments[i] = strtoull(end, &end, 16);
}

int thread_read_stat(int proc_fd, pid_t pid, pid_t tid, struct process *task)
{
    char text[1280];
    ssize_t length = read_thread_file(proc_fd, pid, tid, "stat", text, sizeof text);
    return length < 0 ? (int)length : process_parse((struct span){text, (size_t)length}, task);
}

int thread_read(int proc_fd, pid_t pid, pid_t tid, struct thread *thread)
{
    char text[256];
    struct process task;
    int result = thread_read_stat(proc_fd, pid, tid, &task);
    if (result < 0)
        return result;
    *thread = (struct thread){
        .tid = tid,
        .state = task.state,
        .cpu_ms = process_ticks_to_ms(task.user_ticks + task.system_ticks),
        .call = NO_SYSTEM_CALL,
    };
    TEXT_COPY(thread->name, task.name);
    if (task.state == 'R' || task.state == 'Z')
        return 0;
    if (read_thread_file(proc_fd, pid, tid, "wchan", text, sizeof text) > 0 && text[0] != '0')
        span_copy(thread->wait_channel, sizeof thread->wait_channel, span_trim(span_of(text)));
    if (read_thread_file(proc_fd, pid, tid, "syscall", text, sizeof text) > 0)
        parse_call(text, thread);
    return 0;
}

pid_t thread_find_lock_holder(int proc_fd, const struct thread *thread)
{
    /* glibc's mutex: a word that is 2 while others wait for it, a count, then the owner. */
    struct {
        int32_t word, count, owner;
    } mutex;
    const int32_t contended = 2;
    if (thread->call != SYS_futex || ((int)thread->arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT ||
        (int32_t)thread->arguments[2] != contended)
        return 0;
    AUTO_CLOSE int fd = proc_file_open(proc_fd, thread->tid, "mem");
    if (fd < 0 || pread(fd, &mutex, sizeof mutex, (off_t)thread->arguments[0]) != sizeof mutex)
        return 0;
    return mutex.word == contended && mutex.owner > 0 ? mutex.owner : 0;
}

static const char *state_in_words(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'S':
    case 'I':
        return "sleeping";
    case 'D':
        return "blocked in the kernel (state D)";
    case 'T':
        return "stopped by a signal";
    case 't':
        return "stopped by a debugger";
    case 'Z':
    case 'X':
        return "ended";
    default:
        return "in an unknown state";
    }
}

static const struct call *find_call(long number)
{
    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
        if (calls[i].number == number)
            return &calls[i];
    }
    return NULL;
}

static const char *channel_meaning(const char *wait_channel)
{
    for (size_t i = 0; i < ARRAY_LENGTH(channels); i++) {
        if (strstr(wait_channel, channels[i].part))
            return channels[i].meaning;
    }
    return NULL;
}

static const char *meaning_of(const struct thread *thread)
{
    const struct call *call = find_call(thread->call);
    return call ? call->meaning : channel_meaning(thread->wait_channel);
}

bool thread_waits_for_child(const struct thread *thread)
{
    return meaning_of(thread) == for_child;
}

void thread_describe(const struct thread *thread, char *text, size_t size)
{
    const struct call *call = find_call(thread->call);
    const char *meaning = meaning_of(thread);
    text_format(text, size, "%s%s%s", state_in_words(thread->state), meaning ? ", " : "",
                meaning ? meaning : "");
    if (call && call->subject == ON_DESCRIPTOR)
        text_append(text, size, " on descriptor %d", (int)thread->arguments[0]);
    if (call && call->subject == ON_ADDRESS)
        text_append(text, size, " at 0x%" PRIx64, thread->arguments[0]);

    char detail[96] = "";
    if (call)
        TEXT_COPY(detail, call->name);
    else if (thread->call != NO_SYSTEM_CALL)
        TEXT_FORMAT(detail, "system call %ld", thread->call);
    if (thread->wait_channel[0])
        text_append(detail, sizeof detail, "%sin %s", detail[0] ? ", " : "", thread->wait_channel);
    if (detail[0])
        text_append(text, size, " (%s)", detail);
}
