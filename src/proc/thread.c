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

#define FOR_LOCK "waits for a lock or a condition"
#define FOR_INPUT "waits for input"
#define TO_WRITE "waits to write"
#define FOR_EVENTS "waits for events"
#define FOR_TIMER "waits for a timer"
#define FOR_CHILD "waits for a child process"
#define FOR_SIGNAL "waits for a signal"
#define FOR_CONNECTION "waits for a connection"
#define FOR_STORAGE "waits for storage"
#define FOR_FILE_SYSTEM "waits for the file system"
#define FOR_FILE_LOCK "waits for a file lock"
#define TO_OPEN "waits to open a file"

#define CALL(name, meaning, subject)        \
    {                                       \
        SYS_##name, #name, meaning, subject \
    }

/* The calls in which a thread can stay for long. */
static const struct call {
    long number;
    char name[24], meaning[40]; /* not pointers, which each monitor would need its own copy of */
    enum subject subject;
} calls[] = {
    CALL(futex, FOR_LOCK, ON_ADDRESS),
    CALL(read, FOR_INPUT, ON_DESCRIPTOR),
    CALL(readv, FOR_INPUT, ON_DESCRIPTOR),
    CALL(pread64, FOR_INPUT, ON_DESCRIPTOR),
    CALL(recvfrom, FOR_INPUT, ON_DESCRIPTOR),
    CALL(recvmsg, FOR_INPUT, ON_DESCRIPTOR),
    CALL(write, TO_WRITE, ON_DESCRIPTOR),
    CALL(writev, TO_WRITE, ON_DESCRIPTOR),
    CALL(pwrite64, TO_WRITE, ON_DESCRIPTOR),
    CALL(sendto, TO_WRITE, ON_DESCRIPTOR),
    CALL(sendmsg, TO_WRITE, ON_DESCRIPTOR),
    CALL(splice, "waits to pass data on", ON_NOTHING),
    CALL(ppoll, FOR_EVENTS, ON_NOTHING),
    CALL(pselect6, FOR_EVENTS, ON_NOTHING),
    CALL(epoll_pwait, FOR_EVENTS, ON_NOTHING),
    CALL(nanosleep, FOR_TIMER, ON_NOTHING),
    CALL(clock_nanosleep, FOR_TIMER, ON_NOTHING),
    CALL(restart_syscall, "goes on with a timed wait", ON_NOTHING),
    CALL(wait4, FOR_CHILD, ON_NOTHING),
    CALL(waitid, FOR_CHILD, ON_NOTHING),
    CALL(rt_sigsuspend, FOR_SIGNAL, ON_NOTHING),
    CALL(rt_sigtimedwait, FOR_SIGNAL, ON_NOTHING),
    CALL(accept4, FOR_CONNECTION, ON_DESCRIPTOR),
    CALL(connect, "waits to connect", ON_DESCRIPTOR),
    CALL(openat, TO_OPEN, ON_NOTHING),
    CALL(close, FOR_FILE_SYSTEM, ON_DESCRIPTOR),
    CALL(getdents64, FOR_FILE_SYSTEM, ON_DESCRIPTOR),
    CALL(fsync, FOR_STORAGE, ON_DESCRIPTOR),
    CALL(fdatasync, FOR_STORAGE, ON_DESCRIPTOR),
    CALL(msync, FOR_STORAGE, ON_NOTHING),
    CALL(io_getevents, FOR_STORAGE, ON_NOTHING),
    CALL(flock, FOR_FILE_LOCK, ON_DESCRIPTOR),
    CALL(fcntl, FOR_FILE_LOCK, ON_DESCRIPTOR),
    CALL(ioctl, "waits for a device", ON_DESCRIPTOR),
#ifdef SYS_poll /* newer architectures lack these */
    CALL(poll, FOR_EVENTS, ON_NOTHING),
    CALL(select, FOR_EVENTS, ON_NOTHING),
    CALL(epoll_wait, FOR_EVENTS, ON_NOTHING),
    CALL(pause, FOR_SIGNAL, ON_NOTHING),
    CALL(open, TO_OPEN, ON_NOTHING),
#endif
#ifdef SYS_accept
    CALL(accept, FOR_CONNECTION, ON_DESCRIPTOR),
#endif
#ifdef SYS_newfstatat
    CALL(newfstatat, FOR_FILE_SYSTEM, ON_NOTHING),
#endif
#ifdef SYS_semtimedop
    CALL(semtimedop, "waits for a semaphore", ON_NOTHING),
#endif
};

/* Where ptrace rules hide the system call, a part of the wait channel's name still tells much. */
static const struct channel {
    const char *part, *meaning;
} channels[] = {
    {"futex", FOR_LOCK},           {"pipe_read", FOR_INPUT},     {"tty_read", FOR_INPUT},
    {"pipe_write", TO_WRITE},      {"nanosleep", FOR_TIMER},     {"do_wait", FOR_CHILD},
    {"poll", FOR_EVENTS},          {"select", FOR_EVENTS},       {"sigsuspend", FOR_SIGNAL},
    {"sigtimedwait", FOR_SIGNAL},  {"accept", FOR_CONNECTION},   {"nfs", FOR_FILE_SYSTEM},
    {"rpc_", FOR_FILE_SYSTEM},     {"io_schedule", FOR_STORAGE}, {"locks_", FOR_FILE_LOCK},
    {"wait_for_partner", TO_OPEN},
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
    const char *meaning = meaning_of(thread);
    return meaning && strcmp(meaning, FOR_CHILD) == 0;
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
