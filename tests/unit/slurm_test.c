/* Slurm's variables where they are another job's: the submitter's, or another component's. */
#include "machine.h"

#include "sched/hostlist.h"
#include "sched/scheduler.h"

#define OPAQUE "sAB12CD34EF500"

/* As Slurm 24.11 set them in `srun a : b`, with more nodes. */
#define IN_HETEROGENEOUS_STEP                                                                  \
    "SLURM_JOB_ID=5;SLURM_HET_SIZE=2;SLURM_JOB_NAME=second;SLURM_JOB_NUM_NODES=3;"             \
    "SLURM_STEP_NUM_NODES=3;SLURM_NTASKS=5;SLURM_TASKS_PER_NODE=1,2(x2);"                      \
    "SLURM_JOB_CPUS_PER_NODE=1,2(x2);SLURM_MEM_PER_NODE=70;"                                   \
    "SLURM_JOB_ID_HET_GROUP_0=5;SLURM_JOB_NAME_HET_GROUP_0=first;"                             \
    "SLURM_JOB_NODELIST_HET_GROUP_0=n1;SLURM_JOB_NUM_NODES_HET_GROUP_0=1;"                     \
    "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0=1;SLURM_MEM_PER_NODE_HET_GROUP_0=70;"                 \
    "SLURM_NTASKS_HET_GROUP_0=1;SLURM_JOB_ID_HET_GROUP_1=6;SLURM_JOB_NAME_HET_GROUP_1=second;" \
    "SLURM_JOB_NODELIST_HET_GROUP_1=n[2-3];SLURM_JOB_NUM_NODES_HET_GROUP_1=2;"                 \
    "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_1=2(x2);SLURM_MEM_PER_CPU_HET_GROUP_1=45;"              \
    "SLURM_NTASKS_HET_GROUP_1=4;"

static struct job job;

/* `directory` is NULL where the job has none. */
static void describe(const char *directory, const char *variables)
{
    char cgroup[PATH_MAX];
    TEXT_FORMAT(cgroup, "/system.slice/slurmstepd.scope/%s/step_0", directory ? directory : "none");
    set_environment(variables);
    struct job_dir dir = scheduler_find_dir(cgroup);
    job_clear(&job);
    scheduler_describe(&dir, true, &job);
}

static void assert_request(const char *id, const char *name, int nodes, int tasks, int cpus,
                           int memory_mib)
{
    assert_string_equal(job.job_id, id);
    assert_string_equal(job.name, name);
    assert_int_equal(job.nodes, nodes);
    assert_int_equal(job.ntasks, tasks);
    assert_true(job.cpus == cpus);
    assert_int_equal(job.memory_limit_bytes, memory_mib * MIB);
}

TEST(each_component_has_its_own_id_and_request)
{
    describe("job_5", IN_HETEROGENEOUS_STEP);
    assert_request("5", "first", 1, 1, 1, 70);
    describe("job_6", IN_HETEROGENEOUS_STEP "SLURM_ARRAY_JOB_ID=1;SLURM_ARRAY_TASK_ID=3");
    assert_request("6", "second", 2, 4, 2, 90);
    describe(OPAQUE, IN_HETEROGENEOUS_STEP "SLURMD_NODENAME=n1");
    assert_request("5", "first", 1, 1, 1, 70);
    describe(OPAQUE, IN_HETEROGENEOUS_STEP "SLURMD_NODENAME=n3");
    assert_request("6", "second", 2, 4, 2, 90);
    describe(NULL, IN_HETEROGENEOUS_STEP "SLURMD_NODENAME=n3;SLURM_HET_SIZE=");
    assert_request("6", "second", 2, 4, 2, 90);
}

TEST(components_that_share_a_node_keep_their_opaque_names)
{
#define SHARING IN_HETEROGENEOUS_STEP "SLURMD_NODENAME=n1;SLURM_JOB_NODELIST_HET_GROUP_1=n[1-2];"
    describe(OPAQUE, SHARING);
    assert_string_equal(job.job_id, OPAQUE);
    assert_string_equal(job.name, "");
    /* The batch script is always in the first. */
    describe(OPAQUE, SHARING "SLURM_STEP_NUM_NODES=");
    assert_request("5", "first", 1, 1, 1, 70);
}

TEST(a_job_that_a_component_submitted_is_no_component)
{
    describe("job_9", IN_HETEROGENEOUS_STEP "SLURM_JOB_ID=9;SLURM_JOB_NAME=child");
    assert_string_equal(job.job_id, "9");
    assert_string_equal(job.name, "child");
    assert_int_equal(job.nodes, 3);
}

TEST(an_opaque_name_must_agree_with_its_variable)
{
    describe(OPAQUE, "SLURM_JOB_ID=9;SLURM_JOB_SLUID=" OPAQUE);
    assert_string_equal(job.job_id, "9");
    describe(OPAQUE, "SLURM_JOB_ID=9;SLURM_JOB_SLUID=sAB12CD34EF501");
    assert_string_equal(job.job_id, OPAQUE);
}

TEST(a_submitters_memory_and_tasks_are_not_taken)
{
#define CHILD "SLURM_JOB_ID=2;SLURM_CPUS_ON_NODE=1;SLURM_MEM_PER_NODE=100;SLURM_NTASKS=10;"
    describe("job_2", CHILD "SLURM_TASKS_PER_NODE=4(x2),2");
    assert_int_equal(job.memory_limit_bytes, 100 * MIB);
    assert_int_equal(job.ntasks, 10);
    describe("job_2", CHILD "SLURM_TASKS_PER_NODE=1;SLURM_MEM_PER_CPU=50");
    assert_false(is_known(job.memory_limit_bytes));
    assert_false(is_known(job.ntasks));
    describe("job_2", CHILD "SLURM_TASKS_PER_NODE=4294967295(x4294967295);SLURM_MEM_PER_GPU=50");
    assert_false(is_known(job.memory_limit_bytes));
    assert_false(is_known(job.ntasks));
}

TEST(tasks_may_be_asked_for_by_node)
{
    describe("job_2", "SLURM_JOB_ID=2;SLURM_NTASKS_PER_NODE=4;SLURM_TASKS_PER_NODE=4(x2)");
    assert_int_equal(job.ntasks, 8);
    describe("job_2", "SLURM_JOB_ID=2;SLURM_NTASKS_PER_NODE=4;SLURM_TASKS_PER_NODE=1");
    assert_false(is_known(job.ntasks));
}

TEST(lists_of_nodes)
{
    struct span list = span_of("login,n[01-04,9-11],rack[1-2]-gpu[1-4],c0[7]");
    static const char *const members[] = {"login", "n01", "n04", "n9", "n11", "rack2-gpu3", "c07"};
    static const char *const others[] = {"",    "log", "login1", "n",          "n1",        "n001",
                                         "n05", "n09", "n12",    "rack3-gpu1", "rack1-gpu", "c7"};
    for (size_t i = 0; i < ARRAY_LENGTH(members); i++)
        assert_true(hostlist_has(list, span_of(members[i])));
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        assert_false(hostlist_has(list, span_of(others[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_MACHINE(each_component_has_its_own_id_and_request),
        ON_A_MACHINE(components_that_share_a_node_keep_their_opaque_names),
        ON_A_MACHINE(a_job_that_a_component_submitted_is_no_component),
        ON_A_MACHINE(an_opaque_name_must_agree_with_its_variable),
        ON_A_MACHINE(a_submitters_memory_and_tasks_are_not_taken),
        cmocka_unit_test(tasks_may_be_asked_for_by_node),
        cmocka_unit_test(lists_of_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
