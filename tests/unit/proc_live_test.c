/* A process tree on the running kernel. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "proc/tree.h"
#include "unit.h"

enum {
    HEAP_MIB = 32,
    /* The test's own memory, which a sanitizer makes larger. */
    SLACK_MIB = 14,
    WAIT_MS = 60000,
};

static struct proc_tree *tree;
static int proc_fd, orders[2], answers[2];
static pid_t job;

/* In the job: says that a step is done, and waits to be told to take the next. */
static void pause_job(void)
{
    char byte = 0;
    if (write(answers[1], &byte, 1) != 1 || read(orders[0], &byte, 1) != 1)
        _exit(1);
}

static void await_job(void)
{
    char byte;
    assert_int_equal(read(answers[0], &byte, 1), 1);
}

static void step_job(void)
{
    assert_int_equal(write(orders[1], "", 1), 1);
    await_job();
}

static void start_job(void (*body)(void))
{
    assert_true(pipe(orders) == 0 && pipe(answers) == 0);
    job = fork();
    assert_true(job >= 0);
    if (job == 0) {
        setpgid(0, 0);
        close(orders[1]);
        body();
        for (;;)
            pause_job();
    }
    close(answers[1]);
    proc_fd = open("/proc", O_RDONLY | O_DIRECTORY);
    assert_int_equal(proc_tree_open(&tree, &(struct proc_tree_options){proc_fd, job}, NULL), 0);
}

static int end_job(void **state)
{
    (void)state;
    kill(-job, SIGKILL);
    waitpid(job, NULL, 0);
    proc_tree_close(tree);
    return close(proc_fd) | close(orders[0]) | close(orders[1]) | close(answers[0]);
}

static int64_t measure(enum metric metric)
{
    struct sample sample = {0};
    unsigned wanted = PROC_WANT_MEMORY | PROC_WANT_CPU | PROC_WANT_EXTRAS | PROC_WANT_FRESH;
    assert_int_equal(proc_tree_sample(tree, wanted, &sample, NULL), 0);
    return sample_get(&sample, metric);
}

static void assert_holds_the_heap(void)
{
    /* A process that the kernel holds in state D for a moment is not measured anew. */
    const int64_t least = (HEAP_MIB - 1) * MIB, most = (HEAP_MIB + SLACK_MIB) * MIB;
    int64_t bytes = measure(METRIC_RSS);
    for (int64_t end_ms = clock_uptime_ms() + WAIT_MS;
         (bytes < least || bytes > most) && clock_uptime_ms() < end_ms; usleep(5000))
        bytes = measure(METRIC_RSS);
    assert_in_range(bytes, least, most);
}

static void fill_heap(void)
{
    memset(mmap(NULL, HEAP_MIB * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
           1, HEAP_MIB * MIB);
}

static void *idle(void *unused)
{
    while (pause() < 0) {
    }
    return unused;
}

static void share_heap_for_a_while(void)
{
    pid_t children[3];
    fill_heap();
    pause_job();
    for (size_t i = 0; i < ARRAY_LENGTH(children); i++) {
        if ((children[i] = fork()) == 0)
            idle(NULL);
    }
    pause_job();
    for (size_t i = 0; i < ARRAY_LENGTH(children); i++) {
        kill(children[i], SIGKILL);
        waitpid(children[i], NULL, 0);
    }
}

TEST(a_heap_counts_once_as_sharers_come_and_go)
{
    start_job(share_heap_for_a_while);
    await_job();
    assert_holds_the_heap();
    step_job();
    assert_holds_the_heap();
    assert_int_equal(measure(METRIC_TASKS), 4);
    step_job();
    assert_holds_the_heap();
    assert_int_equal(measure(METRIC_TASKS), 1);
}

static void leave_a_thread_behind(void)
{
    pthread_t thread;
    pause_job();
    fill_heap();
    pthread_create(&thread, NULL, idle, NULL);
    pause_job();
    pthread_exit(NULL);
}

static bool await_snapshot(const char *part, char *text, size_t size)
{
    for (int64_t end_ms = clock_uptime_ms() + WAIT_MS; clock_uptime_ms() < end_ms; usleep(5000)) {
        proc_tree_snapshot(tree, false, text, size);
        if (strstr(text, part))
            return true;
    }
    return false;
}

TEST(a_thread_is_no_process_and_outlives_the_main_one)
{
    char text[4096];
    start_job(leave_a_thread_behind);
    await_job();
    assert_int_equal(measure(METRIC_TASKS), 1);
    step_job();
    assert_int_equal(measure(METRIC_TASKS), 2);
    assert_holds_the_heap();
    assert_int_equal(write(orders[1], "", 1), 1);
    assert_true(await_snapshot("state Z", text, sizeof text));
    assert_holds_the_heap();
}

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t each_holds_one;

static void *take_both_locks(void *first)
{
    prctl(PR_SET_NAME, first == locks ? "left" : "right");
    pthread_mutex_lock(first);
    pthread_barrier_wait(&each_holds_one);
    pthread_mutex_lock(&locks[first == locks]);
    return NULL;
}

static void deadlock(void)
{
    pthread_t thread;
    pthread_barrier_init(&each_holds_one, NULL, 2);
    pthread_create(&thread, NULL, take_both_locks, &locks[0]);
    pthread_create(&thread, NULL, take_both_locks, &locks[1]);
}

TEST(a_deadlock_is_named_with_who_holds_what)
{
    char text[4096];
    start_job(deadlock);
    await_job();
    assert_true(await_snapshot("a deadlock", text, sizeof text));
    assert_non_null(strstr(text, "waits for a lock or a condition at 0x"));
    assert_non_null(strstr(text, "held by left"));
    assert_non_null(strstr(text, "held by right"));
}

static void fork_many(void)
{
    for (int i = 0; i < 50; i++) {
        if (fork() == 0)
            idle(NULL);
    }
}

TEST(many_processes_need_few_descriptors)
{
    struct rlimit before;
    start_job(fork_many);
    await_job();
    getrlimit(RLIMIT_NOFILE, &before);
    int lowest_free = dup(proc_fd);
    close(lowest_free);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free + 3, before.rlim_max});
    for (int i = 0; i < 20; i++)
        assert_int_equal(measure(METRIC_TASKS), 51);
    setrlimit(RLIMIT_NOFILE, &before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_heap_counts_once_as_sharers_come_and_go, end_job),
        cmocka_unit_test_teardown(a_thread_is_no_process_and_outlives_the_main_one, end_job),
        cmocka_unit_test_teardown(a_deadlock_is_named_with_who_holds_what, end_job),
        cmocka_unit_test_teardown(many_processes_need_few_descriptors, end_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
