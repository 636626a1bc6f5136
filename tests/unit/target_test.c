/* target_find() on made-up machines: which directories it reads, and with which limits. */
#include "machine.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/host.h"
#include "proc/process.h"
#include "target/target.h"

#define V2_MOUNT "30 20 0:25 / /cg rw - cgroup2 cgroup2 rw\n"
#define V1_MOUNT(controllers) \
    "31 20 0:26 / /v1/" controllers " rw - cgroup cgroup rw," controllers "\n"
#define SLURM_JOB "/slurm/uid_0/job_7"

enum {
    SCRIPT = 100
};

static struct target target;
static int warnings;

static void tables(const char *cgroup, const char *mountinfo)
{
    plant("/proc/self/cgroup", cgroup);
    plant("/proc/self/mountinfo", mountinfo);
}

/* Gives a folder the counters of both versions, so that only the right choice tells them apart. */
static void counters(const char *folder)
{
    plant_in(folder, "memory.stat", "anon 0\ntotal_rss 0\n");
    plant_in(folder, "cpu.stat", "usage_usec 0\n");
    plant_in(folder, "cpuacct.usage", "0\n");
}

static void process(pid_t pid, const char *name, pid_t parent, pid_t group, int start_ticks)
{
    char path[32], line[256];
    TEXT_FORMAT(path, "/proc/%d/stat", pid);
    TEXT_FORMAT(line, "%d (%s) S %d %d 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 %d 0 0 0\n", pid, name,
                parent, group, start_ticks);
    plant(path, line);
}

static void count_warning(void *context __attribute__((unused)),
                          const char *message __attribute__((unused)))
{
    warnings++;
}

static int find_with(struct target_request request)
{
    static bool is_open;
    if (is_open)
        target_close(&target);
    is_open = true;
    request.sysroot = machine;
    request.watched = SCRIPT;
    warnings = 0;
    struct error error;
    return target_find(&request, &target, &(struct warner){count_warning}, &error);
}

#define FIND(...) assert_int_equal(find_with((struct target_request){__VA_ARGS__}), 0)

static void assert_is(int fd, const char *folder)
{
    struct stat held, wanted;
    assert_int_equal(fstat(fd, &held), 0);
    assert_int_equal(stat(planted(folder), &wanted), 0);
    assert_int_equal(held.st_ino, wanted.st_ino);
}

static void assert_reads(enum controller controller, int version, const char *folder)
{
    assert_int_equal(target.cgroups.dirs[controller].version, version);
    assert_is(target.cgroups.dirs[controller].fd, folder);
}

static void assert_finds_v2(const char *folder)
{
    FIND(0);
    assert_reads(CONTROLLER_MEMORY, 2, folder);
    assert_reads(CONTROLLER_CPUACCT, 2, folder);
    assert_int_equal(target.job.memory_source, SOURCE_CGROUP_V2);
    assert_int_equal(target.job.scope, SCOPE_JOB);
}

static void assert_falls_back(void)
{
    FIND(0);
    for (enum controller c = 0; c < CONTROLLER_COUNT; c++)
        assert_int_equal(target.cgroups.dirs[c].version, 0);
    assert_int_equal(target.job.memory_source, SOURCE_PROC);
    assert_int_equal(target.job.cpu_source, SOURCE_PROC);
    assert_int_equal(target.tree_root, SCRIPT);
}

TEST(odd_names_are_found)
{
    counters("/cg/a.slice:runtime:c1/x\\x2dy");
    tables("0::/a.slice:runtime:c1/x\\x2dy\n", V2_MOUNT);
    assert_finds_v2("/cg/a.slice:runtime:c1/x\\x2dy");

    counters("/my cg/j1");
    tables("0::/a\\x2db/j1\n", "30 20 0:25 /a\\134x2db /my\\040cg rw - cgroup2 cgroup2 rw\n");
    assert_finds_v2("/my cg/j1");
}

TEST(odd_mount_lines_are_found)
{
    static char long_first[100100];
    TEXT_FORMAT(long_first, "1 1 0:1 / /m rw - overlay o %0100000d\n" V2_MOUNT, 0);
    const char *last_of_three = "28 20 0:25 /other /a rw - cgroup2 cgroup2 rw\n"
                                "29 20 0:25 / /b rw - cgroup2 cgroup2 rw\n" V2_MOUNT;
    const char *const mounts[] = {
        "30 20 0:25 / /cg rw shared:4 master:2 - cgroup2 cgroup2 rw\n",
        "30 20 0:25 / /cg rw - cgroup2 - rw\n",
        "30 20 0:25 / /cg rw - cgroup2  rw",
        long_first,
        last_of_three,
    };
    counters("/cg/j1");
    counters("/a/j1");
    for (size_t i = 0; i < ARRAY_LENGTH(mounts); i++) {
        tables("0::/j1\n", mounts[i]);
        assert_finds_v2("/cg/j1");
    }
}

TEST(each_controller_has_its_own_version_and_path)
{
    static const char *const folders[] = {"/cg/j1",          "/cg/batchd.service", "/v1/memory/j1",
                                          "/v1/cpuacct/j1",  "/v1/cpu,cpuacct/j1", "/v1/cpu/j2",
                                          "/v1/cpuset/wrong"};
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++)
        counters(folders[i]);

    tables("4:memory:/j1\n3:cpuacct:/j1\n0::/batchd.service\n",
           V2_MOUNT V1_MOUNT("memory") V1_MOUNT("cpuacct"));
    FIND(0);
    assert_reads(CONTROLLER_MEMORY, 1, "/v1/memory/j1");
    assert_reads(CONTROLLER_CPUACCT, 1, "/v1/cpuacct/j1");
    assert_int_equal(target.cgroups.dirs[CONTROLLER_PRESSURE].version, 0);

    tables("3:cpuacct:/j1\n0::/j1\n", V2_MOUNT V1_MOUNT("cpuacct"));
    FIND(0);
    assert_reads(CONTROLLER_MEMORY, 2, "/cg/j1");
    assert_reads(CONTROLLER_CPUACCT, 1, "/v1/cpuacct/j1");

    tables("1:name=systemd:/x\n0::/j1\n", V1_MOUNT("name=systemd") V2_MOUNT);
    assert_finds_v2("/cg/j1");

    tables("5:cpuset:/wrong\n4:cpuacct,cpu:/j1\n", V1_MOUNT("cpuset") V1_MOUNT("cpu,cpuacct"));
    FIND(0);
    assert_reads(CONTROLLER_CPUACCT, 1, "/v1/cpu,cpuacct/j1");

    tables("5:cpuset:/wrong\n4:cpu:/j2\n3:cpuacct:/j1\n",
           V1_MOUNT("cpuset") V1_MOUNT("cpu") V1_MOUNT("cpuacct"));
    FIND(0);
    assert_reads(CONTROLLER_CPUACCT, 1, "/v1/cpuacct/j1");
}

TEST(a_cgroup_outside_the_mount_is_never_read)
{
    const char *pod_mount = "30 20 0:25 /pods/p1 /cg rw - cgroup2 cgroup2 rw\n";
    counters("/cg/c");
    counters("/cg0");
    counters("/j2");
    tables("0::/pods/p1/c\n", pod_mount);
    assert_finds_v2("/cg/c");
    tables("0::/pods/p10\n", pod_mount);
    assert_falls_back();
    tables("0::/../j2\n", V2_MOUNT);
    assert_falls_back();
    assert_int_equal(find_with((struct target_request){.source = CHOOSE_CGROUP}), -ENOENT);
    assert_int_equal(find_with((struct target_request){.cgroup = "/../j2"}), -ENOENT);
}

TEST(without_a_mount_table_the_usual_mounts_are_assumed)
{
    counters("/sys/fs/cgroup/j1");
    plant("/proc/self/cgroup", "0::/j1\n");
    assert_finds_v2("/sys/fs/cgroup/j1");

    counters("/sys/fs/cgroup/memory/j2");
    counters("/sys/fs/cgroup/cpu,cpuacct/j2");
    FIND(.cgroup = "/j1");
    assert_reads(CONTROLLER_MEMORY, 2, "/sys/fs/cgroup/j1");
    assert_int_equal(unlink(planted("/proc/self/cgroup")), 0);
    FIND(.cgroup = "j2/");
    assert_reads(CONTROLLER_CPUACCT, 1, "/sys/fs/cgroup/cpu,cpuacct/j2");
    assert_string_equal(target.job.cgroup, "/j2");
}

TEST(cgroup_root_decides_what_is_read)
{
    counters("/cg/j1");
    counters("/tree/j1");
    counters("/folders/memory/j4");
    counters("/folders/cpuacct/j3");
    tables("4:memory:/j4\n3:cpuacct:/j3\n0::/j1\n", V2_MOUNT);
    FIND(.cgroup_root = "/tree");
    assert_reads(CONTROLLER_MEMORY, 2, "/tree/j1");
    FIND(.cgroup_root = "/folders");
    assert_reads(CONTROLLER_MEMORY, 1, "/folders/memory/j4");
    assert_reads(CONTROLLER_CPUACCT, 1, "/folders/cpuacct/j3");
    assert_int_equal(
        find_with((struct target_request){.cgroup_root = "/none", .source = CHOOSE_CGROUP}),
        -ENOENT);
}

TEST(a_batch_job_is_its_directory_from_its_start)
{
    const char *job = "/cg/system.slice/n1_slurmstepd.scope/sAB12CD34EF500";
    counters(job);
    plant_in(job, "step_batch/user/task_0/cgroup.procs", "100\n");
    plant_in(job, "step_batch/user/task_0/memory.max", "1000\n");
    plant_in(job, "step_batch/slurm/cgroup.procs", "90\n");
    plant_in(job, "memory.max", "3000\n");
    plant_in(job, "../memory.max", "2000\n");
    process(SCRIPT, "script", 90, SCRIPT, 9);
    process(90, "slurmstepd", 1, 90, 0);
    tables("0::/system.slice/n1_slurmstepd.scope/sAB12CD34EF500/step_batch/user/task_0\n",
           V2_MOUNT);
    assert_finds_v2(job);
    assert_true(target.cgroups_are_fresh);
    assert_int_equal(target.job.memory_limit_bytes, 3000);
    assert_in_range(target.job.started_ms, clock_realtime_ms() - clock_uptime_ms() - 60000,
                    clock_realtime_ms() - clock_uptime_ms() + process_ticks_to_ms(8));

    set_environment("SLURM_JOB_ID=7;SLURM_JOB_START_TIME=1700000000");
    FIND(0);
    assert_int_equal(target.job.started_ms, 1700000000000);
    char id[JOB_TEXT_SIZE];
    target_job_id(machine, 0, id);
    assert_string_equal(id, "7");
}

TEST(a_slot_counts_from_the_first_sample)
{
    counters("/v1/memory/htcondor/slot1");
    counters("/v1/cpu,cpuacct/htcondor/slot1");
    tables("4:memory:/htcondor/slot1\n3:cpu,cpuacct:/htcondor/slot1\n",
           V1_MOUNT("memory") V1_MOUNT("cpu,cpuacct"));
    FIND(0);
    assert_false(target.cgroups_are_fresh);
    assert_false(is_known(target.job.started_ms));
}

TEST(a_slot_on_v2_is_new_for_each_job)
{
    counters("/cg/htcondor/slot1");
    tables("0::/htcondor/slot1\n", V2_MOUNT);
    assert_finds_v2("/cg/htcondor/slot1");
    assert_true(target.cgroups_are_fresh);
}

TEST(a_controller_outside_the_job_falls_back_to_its_members)
{
    counters("/v1/memory" SLURM_JOB);
    counters("/v1/memory" SLURM_JOB "/step_batch");
    counters("/v1/cpu,cpuacct");
    tables("4:memory:" SLURM_JOB "/step_batch\n3:cpu,cpuacct:/\n",
           V1_MOUNT("memory") V1_MOUNT("cpu,cpuacct"));
    FIND(0);
    assert_reads(CONTROLLER_MEMORY, 1, "/v1/memory" SLURM_JOB);
    assert_int_equal(target.cgroups.dirs[CONTROLLER_CPUACCT].version, 0);
    assert_int_equal(target.job.cpu_source, SOURCE_PROC);
    assert_is(target.members_fd, "/v1/memory" SLURM_JOB);
    assert_int_equal(target.job.scope, SCOPE_JOB);
    assert_int_equal(warnings, 0);

    FIND(.source = CHOOSE_CGROUP);
    assert_int_equal(target.job.scope, SCOPE_SHARED);
    assert_false(target.cgroups_are_fresh);
    FIND(.cgroup = SLURM_JOB "/step_batch");
    assert_int_equal(target.job.scope, SCOPE_PARTIAL);
    assert_string_equal(target.job.cgroup, SLURM_JOB);
}

TEST(the_cgroup_tells_whose_request_for_memory_a_variable_is)
{
    counters("/v1/memory" SLURM_JOB);
    tables("4:memory:" SLURM_JOB "\n", V1_MOUNT("memory"));
    set_environment(
        "SLURM_JOB_ID=7;SLURM_CPUS_ON_NODE=2;SLURM_MEM_PER_NODE=300;SLURM_MEM_PER_CPU=50");
    plant("/v1/memory" SLURM_JOB "/memory.limit_in_bytes", "104857600\n");
    FIND(0);
    assert_int_equal(target.job.memory_per_cpu_bytes, 50 * MIB);
    plant("/v1/memory" SLURM_JOB "/memory.limit_in_bytes", "314572800\n");
    FIND(0);
    assert_false(is_known(target.job.memory_per_cpu_bytes));
}

TEST(a_job_in_the_schedulers_own_service_is_partial)
{
    counters("/v1/memory/system.slice/slurmd.service");
    plant("/v1/memory/system.slice/slurmd.service/memory.limit_in_bytes", "9000\n");
    counters("/v1/cpu,cpuacct");
    tables("4:memory:/system.slice/slurmd.service\n3:cpu,cpuacct:/\n",
           V1_MOUNT("memory") V1_MOUNT("cpu,cpuacct"));
    set_environment("SLURM_JOB_ID=7;SLURM_MEM_PER_NODE=300");
    assert_falls_back();
    assert_int_equal(target.job.scope, SCOPE_PARTIAL);
    assert_int_equal(target.job.memory_limit_bytes, 300 * MIB);
    assert_int_equal(warnings, 1);

    FIND(.source = CHOOSE_CGROUP);
    assert_int_equal(target.job.scope, SCOPE_SHARED);
    assert_false(target.cgroups_are_fresh);
}

TEST(only_strangers_make_a_cgroup_shared)
{
    counters("/cg/j1");
    tables("0::/j1\n", V2_MOUNT);
    process(1, "init", 0, 1, 0);
    process(50, "ancestor", 1, 50, 0);
    process(SCRIPT, "script", 50, SCRIPT, 0);
    process(101, "child", SCRIPT, 101, 0);
    process(102, "grandchild", 101, 102, 0);
    process(103, "orphan", 1, SCRIPT, 0);
    process(104, "jobmon-monitor", 1, 104, 0);
    process(200, "sibling", 50, 200, 0);
    plant("/cg/j1/cgroup.procs", "1\n50\n100\n102\n101\n103\n104\n999\n");
    assert_finds_v2("/cg/j1");

    plant("/cg/j1/below/cgroup.procs", "200\n");
    assert_falls_back();
    assert_string_equal(target.job.cgroup, "pid:100");
    FIND(.source = CHOOSE_CGROUP);
    assert_int_equal(target.job.scope, SCOPE_SHARED);

    plant("/cg/j1/below/cgroup.procs", "0\n");
    assert_falls_back();
}

TEST(a_namespaces_root_is_a_container_and_the_machines_is_shared)
{
    counters("/cg");
    tables("0::/\n", V2_MOUNT);
    assert_falls_back();
    plant("/cg/memory.current", "0\n");
    plant("/.dockerenv", "");
    assert_finds_v2("/cg");
    assert_string_equal(target.job.scheduler, "docker");

    counters("/v1/memory");
    plant("/v1/memory/notify_on_release", "0\n");
    tables("4:memory:/\n", V1_MOUNT("memory"));
    FIND(0);
    assert_reads(CONTROLLER_MEMORY, 1, "/v1/memory");
    plant("/v1/memory/release_agent", "\n");
    assert_falls_back();
}

TEST(a_missing_controller_falls_back_alone)
{
    plant("/cg/j1/cpu.stat", "usage_usec 0\n");
    tables("0::/j1\n", V2_MOUNT);
    FIND(0);
    assert_int_equal(target.job.cpu_source, SOURCE_CGROUP_V2);
    assert_int_equal(target.job.memory_source, SOURCE_PROC);
    assert_int_equal(target.cgroups.dirs[CONTROLLER_MEMORY].version, 0);
    FIND(.source = CHOOSE_CGROUP);
    assert_int_equal(target.job.memory_source, SOURCE_UNKNOWN);
    assert_int_equal(warnings, 1);
}

TEST(the_lowest_limit_up_to_the_mount_point_counts)
{
    counters("/cg/p/j1");
    plant("/memory.max", "4096\n");
    tables("0::/p/j1\n", V2_MOUNT);
    static const char *const none[] = {"max\n", "9223372036854771712\n", "9223372036854710272\n",
                                       "18446744073709551615\n"};
    for (size_t i = 0; i < ARRAY_LENGTH(none); i++) {
        plant("/cg/p/j1/memory.max", none[i]);
        FIND(0);
        assert_false(is_known(target.job.memory_limit_bytes));
    }
    plant("/cg/p/memory.max", "1073741824\n");
    plant("/cg/memory.max", "2147483648\n");
    FIND(0);
    assert_int_equal(target.job.memory_limit_bytes, GIB);
}

TEST(a_soft_limit_is_the_grant_and_the_hard_one_kills)
{
    counters("/cg/p/j1");
    tables("0::/p/j1\n", V2_MOUNT);
    plant("/cg/p/j1/memory.high", "max\n");
    plant("/cg/p/memory.high", "8589934592\n");
    FIND(0);
    assert_int_equal(target.job.memory_limit_bytes, 8 * GIB);
    assert_int_equal(target.job.kill_limit_bytes, UNKNOWN);
    plant("/cg/p/j1/memory.max", "12884901888\n");
    FIND(0);
    assert_int_equal(target.job.memory_limit_bytes, 8 * GIB);
    assert_int_equal(target.job.kill_limit_bytes, 12 * GIB);
    plant("/cg/p/j1/memory.max", "1073741824\n");
    FIND(0);
    assert_int_equal(target.job.memory_limit_bytes, GIB);
}

TEST(a_soft_limit_on_v1_counts_only_under_a_batch_system)
{
    static const char *const paths[] = {SLURM_JOB, "/p/j1"};
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
        char folder[64], table[64];
        TEXT_FORMAT(folder, "/v1/memory%s", paths[i]);
        TEXT_FORMAT(table, "4:memory:%s\n", paths[i]);
        counters(folder);
        plant_in(folder, "memory.soft_limit_in_bytes", "8589934592\n");
        plant_in(folder, "memory.limit_in_bytes", "12884901888\n");
        tables(table, V1_MOUNT("memory"));
        FIND(0);
        assert_int_equal(target.job.memory_limit_bytes, i == 0 ? 8 * GIB : 12 * GIB);
        assert_int_equal(target.job.kill_limit_bytes, 12 * GIB);
    }
}

TEST(cpus_are_the_schedulers_else_the_quota_else_the_cpuset)
{
    counters("/cg/pbspro/7.s");
    tables("0::/pbspro/7.s\n", V2_MOUNT);
    plant("/cg/pbspro/cpu.max", "10000 100000\n");
    plant("/cg/pbspro/cpuset.cpus.effective", "0-4,9\n");
    FIND(0);
    assert_float_equal(target.job.cpus, 6, 0);
    plant("/cg/pbspro/7.s/cpu.max", "206000 100000\n");
    FIND(0);
    assert_float_equal(target.job.cpus, 2, 0);
    assert_float_equal(target.job.cpu_quota, 2.06, 1e-6);
    plant("/cg/pbspro/7.s/cpu.max", "max 100000\n");
    set_environment("PBS_JOBID=7.s;NCPUS=3");
    FIND(0);
    assert_float_equal(target.job.cpus, 3, 0);

    set_environment("");
    counters("/v1/cpu,cpuacct/p/j1");
    plant("/v1/cpu,cpuacct/p/j1/cpu.cfs_quota_us", "-1\n");
    plant("/v1/cpu,cpuacct/p/cpu.cfs_quota_us", "25000\n");
    plant("/v1/cpu,cpuacct/p/cpu.cfs_period_us", "50000\n");
    tables("3:cpu,cpuacct:/p/j1\n", V1_MOUNT("cpu,cpuacct"));
    FIND(0);
    assert_float_equal(target.job.cpus, 0.5, 0);
}

static double cpus_with(const char *variables, const char *node_file)
{
    char environment[128];
    TEXT_FORMAT(environment, "PBS_JOBID=7.s;PBS_NODEFILE=@/nodes;%s", variables);
    set_environment(environment);
    plant("/nodes", node_file);
    FIND(0);
    return target.job.cpus;
}

TEST(pbs_and_torque_have_the_cpus_of_all_ranks_on_this_node)
{
    char text[256], here[64];
    tables("", "");
    assert_float_equal(cpus_with("NCPUS=1", "a\na\nb\na\n"), 3, 0);
    assert_float_equal(cpus_with("NCPUS=2", "a\na\na\na\n"), 8, 0);
    assert_float_equal(cpus_with("NCPUS=4", "a\na\na\na\n"), 4, 0);
    assert_float_equal(cpus_with("PBS_VERSION=TORQUE-6;PBS_NUM_PPN=1", "a\na\na\nb\n"), 3, 0);
    host_name(here, sizeof here);
    TEXT_FORMAT(text, "first\n%s.site\n%s.site\n", here, here);
    assert_float_equal(cpus_with("PBS_VERSION=TORQUE-6;PBS_NUM_PPN=1", text), 2, 0);
}

TEST(under_pbs_and_torque_the_jobs_own_cpuset_or_quota_outranks_a_variable)
{
    counters("/cg/pbspro/7.s");
    tables("0::/pbspro/7.s\n", V2_MOUNT);
    plant("/cg/pbspro/7.s/cpuset.cpus", "\n");
    plant("/cg/pbspro/7.s/cpuset.cpus.effective", "0-63\n");
    assert_float_equal(cpus_with("NCPUS=1", "a\n"), 1, 0);
    plant("/cg/pbspro/7.s/cpuset.cpus", "0-7\n");
    plant("/cg/pbspro/7.s/cpuset.cpus.effective", "0-7\n");
    assert_float_equal(cpus_with("NCPUS=1", "a\n"), 8, 0);
    assert_float_equal(cpus_with("NCPUS=4", "a\na\na\na\na\na\na\na\n"), 8, 0);
    plant("/cg/pbspro/7.s/cpu.max", "412000 100000\n");
    assert_float_equal(cpus_with("NCPUS=1", "a\n"), 4, 0);

    plant("/v1/cpuset/torque/7.s/cpuset.cpus", "8-15\n");
    tables("3:cpuset:/torque/7.s\n", V1_MOUNT("cpuset"));
    assert_float_equal(cpus_with("PBS_NUM_PPN=1", ""), 8, 0);
}

TEST(each_run_in_a_job_is_a_step_of_its_own)
{
    counters("/cg" SLURM_JOB);
    tables("0::" SLURM_JOB "\n", V2_MOUNT);
    FIND(.is_run = true, .command_name = "make");
    struct job first = target.job;
    assert_string_equal(first.job_id, "7");
    assert_string_equal(first.name, "make");
    assert_int_equal(first.scope, SCOPE_JOB);
    assert_int_equal(first.memory_source, SOURCE_PROC);
    assert_true(target.tree_root_is_wrapper);
    assert_int_equal(target.members_fd, -1);
    FIND(.is_run = true);
    assert_string_not_equal(target.job.step, first.step);
    assert_string_not_equal(target.job.step, "");

    FIND(.is_run = true, .source = CHOOSE_CGROUP);
    assert_string_equal(target.job.step, "");

    counters("/cg/made/run1");
    tables("0::/docker/abc123\n", V2_MOUNT);
    FIND(.is_run = true, .cgroup = "/made/run1");
    assert_true(target.cgroups_are_fresh);
    assert_string_equal(target.job.step, "");
    assert_int_equal(target.job.id_is_generated, 1);
}

TEST(a_cgroup_watched_from_another_job_keeps_its_own_identity)
{
    counters("/cg/slurm/uid_0/job_8");
    counters("/cg/service");
    tables("0::" SLURM_JOB "\n", V2_MOUNT);
    set_environment("SLURM_JOB_ID=7;SLURM_JOB_NAME=watcher");
    FIND(.cgroup = "/slurm/uid_0/job_8");
    assert_string_equal(target.job.job_id, "8");
    assert_true(target.cgroups_are_fresh);
    FIND(.cgroup = "/service");
    assert_string_equal(target.job.name, "service");
    assert_int_equal(target.job.id_is_generated, 1);
    FIND(.cgroup = "/service", .job_id = "mine", .name = "given");
    assert_string_equal(target.job.job_id, "mine");
    assert_string_equal(target.job.name, "given");
    assert_false(is_known(target.job.id_is_generated));
}

TEST(generated_ids_are_short_and_differ)
{
    static char ids[200][JOB_TEXT_SIZE];
    tables("", "");
    for (size_t i = 0; i < ARRAY_LENGTH(ids); i++) {
        FIND(0);
        assert_int_equal(strlen(target.job.job_id), 10);
        assert_in_range(target.job.job_id[0], 'a', 'z');
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(ids[earlier], target.job.job_id);
        TEXT_COPY(ids[i], target.job.job_id);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MACHINE(odd_names_are_found),
        ON_A_MACHINE(odd_mount_lines_are_found),
        ON_A_MACHINE(each_controller_has_its_own_version_and_path),
        ON_A_MACHINE(a_cgroup_outside_the_mount_is_never_read),
        ON_A_MACHINE(without_a_mount_table_the_usual_mounts_are_assumed),
        ON_A_MACHINE(cgroup_root_decides_what_is_read),
        ON_A_MACHINE(a_batch_job_is_its_directory_from_its_start),
        ON_A_MACHINE(a_slot_counts_from_the_first_sample),
        ON_A_MACHINE(a_slot_on_v2_is_new_for_each_job),
        ON_A_MACHINE(a_controller_outside_the_job_falls_back_to_its_members),
        ON_A_MACHINE(the_cgroup_tells_whose_request_for_memory_a_variable_is),
        ON_A_MACHINE(a_job_in_the_schedulers_own_service_is_partial),
        ON_A_MACHINE(only_strangers_make_a_cgroup_shared),
        ON_A_MACHINE(a_namespaces_root_is_a_container_and_the_machines_is_shared),
        ON_A_MACHINE(a_missing_controller_falls_back_alone),
        ON_A_MACHINE(the_lowest_limit_up_to_the_mount_point_counts),
        ON_A_MACHINE(a_soft_limit_is_the_grant_and_the_hard_one_kills),
        ON_A_MACHINE(a_soft_limit_on_v1_counts_only_under_a_batch_system),
        ON_A_MACHINE(cpus_are_the_schedulers_else_the_quota_else_the_cpuset),
        ON_A_MACHINE(pbs_and_torque_have_the_cpus_of_all_ranks_on_this_node),
        ON_A_MACHINE(under_pbs_and_torque_the_jobs_own_cpuset_or_quota_outranks_a_variable),
        ON_A_MACHINE(each_run_in_a_job_is_a_step_of_its_own),
        ON_A_MACHINE(a_cgroup_watched_from_another_job_keeps_its_own_identity),
        ON_A_MACHINE(generated_ids_are_short_and_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
