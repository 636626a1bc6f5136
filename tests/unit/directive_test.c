/* The lines that `suggest --for` prints. */
#include "unit.h"

#include <string.h>

#include "analysis/directives/directive.h"

static void get(const void *context, size_t index, struct resource_request *request)
{
    *request = ((const struct resource_request *)context)[index];
}

static const char *lines(const char *syntax, const struct resource_request *request)
{
    static char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_non_null(out);
    assert_true(directives_print(syntax, &(struct request_list){get, request, 1}, out));
    assert_int_equal(fclose(out), 0);
    return text;
}

static const struct resource_request model = {"model",
                                              "Few runs.",
                                              1200 * MIB,
                                              .cpus = 4,
                                              .gpus = UNKNOWN,
                                              .nodes = 1,
                                              .wall_ms = 26 * HOUR_MS + 1};

static struct resource_request mpi_job(const char *scheduler, int64_t nodes, uint32_t tasks)
{
    return (struct resource_request){
        "mpi",   "",    8 * GIB, 32,
        UNKNOWN, nodes, UNKNOWN, {scheduler_named(scheduler), .tasks = tasks}};
}

#define assert_has(syntax, request, part)                                \
    do {                                                                 \
        if (!strstr(lines(syntax, request), part))                       \
            fail_msg("no \"%s\" in:\n%s", part, lines(syntax, request)); \
    } while (0)

TEST(each_syntax)
{
    assert_string_equal(lines("torque", &model), "# model: Few runs.\n"
                                                 "#PBS -l nodes=1:ppn=4\n"
                                                 "#PBS -l mem=1200mb\n"
                                                 "#PBS -l walltime=26:01:00\n");
    assert_has("gridengine", &model,
               "\n#$ -pe smp 4\n"
               "#$ -l h_rss=300M\n"
               "#$ -l mem_free=300M\n"
               "#$ -l h_rt=26:01:00\n");
    assert_string_equal(lines("lsf", &model), "# For model: Few runs.\n"
                                              "#BSUB -n 4\n"
                                              "#BSUB -R \"span[hosts=1] rusage[mem=1200MB/host]\"\n"
                                              "#BSUB -M 1200MB\n"
                                              "#BSUB -W 26:01\n");
    assert_string_equal(lines("htcondor", &model), "# model: Few runs.\n"
                                                   "request_cpus = 4\n"
                                                   "request_memory = 1200\n"
                                                   "allowed_execute_duration = 93660\n");
    assert_string_equal(lines("slurm", &model), "# model: Few runs.\n"
                                                "#SBATCH --mem=1200M\n"
                                                "#SBATCH --cpus-per-task=4\n"
                                                "#SBATCH --time=26:01:00\n");
    assert_string_equal(lines("pbs", &model), "# model: Few runs.\n"
                                              "#PBS -l select=1:ncpus=4:mem=1200mb\n"
                                              "#PBS -l walltime=26:01:00\n");
    assert_string_equal(lines("cylc", &model), "[runtime]\n"
                                               "    # model: Few runs.\n"
                                               "    [[model]]\n"
                                               "        execution time limit = PT1561M\n"
                                               "        [[[directives]]]\n"
                                               "            --mem = 1200M\n"
                                               "            --cpus-per-task = 4\n");
    assert_string_equal(lines("nextflow", &model), "process {\n"
                                                   "    // model: Few runs.\n"
                                                   "    withName: 'model' {\n"
                                                   "        memory = '1200 MB'\n"
                                                   "        cpus = 4\n"
                                                   "        time = '1562m'\n"
                                                   "    }\n"
                                                   "}\n");
    assert_string_equal(lines("snakemake", &model), "set-resources:\n"
                                                    "  # model: Few runs.\n"
                                                    "  - model:mem_mb=1259\n"
                                                    "  - model:runtime=1561\n"
                                                    "set-threads:\n"
                                                    "  - model=4\n");
}

TEST(several_nodes_are_asked_for_node_by_node)
{
    struct resource_request request = {"mpi",   "", 8 * GIB, 64,
                                       UNKNOWN, 4,  UNKNOWN, {scheduler_named("pbs")}};
    assert_string_equal(lines("slurm", &request),
                        "# mpi\n#SBATCH --nodes=4\n#SBATCH --mem=8G\n#SBATCH --mincpus=16\n");
    assert_non_null(strstr(lines("cylc", &request), " -l select = 4:ncpus=16:mem=8gb\n"));
}

TEST(tasks_keep_their_number_and_their_nodes)
{
    struct resource_request request = mpi_job("slurm", 2, 16);
    request.terms.memory_is_per_cpu = true;
    assert_string_equal(lines("slurm", &request), "# mpi\n"
                                                  "#SBATCH --nodes=2\n"
                                                  "#SBATCH --ntasks=16\n"
                                                  "#SBATCH --ntasks-per-node=8\n"
                                                  "#SBATCH --mem-per-cpu=512M\n"
                                                  "#SBATCH --cpus-per-task=2\n");
    assert_has("pbs", &request, "select=2:ncpus=16:mpiprocs=8:mem=8gb:ompthreads=2\n");
    assert_has("torque", &request, "nodes=2:ppn=16\n#PBS -l pmem=512mb\n");
    assert_has("lsf", &request,
               "-n 16\n#BSUB -R \"span[ptile=8] affinity[core(2)] rusage[mem=8GB/");
    assert_has("htcondor", &request, "machine_count = 2\nrequest_cpus = 16\n");
    assert_has("nextflow", &request, "cpus = 2\n");
    assert_has("snakemake", &request, "mpi:mem_mb_per_cpu=537\nset-threads:\n  - mpi=2\n");
}

TEST(there_are_never_fewer_cpus_than_tasks)
{
    struct resource_request request = mpi_job("gridengine", 1, 16);
    TEXT_COPY(request.terms.parallel_environment, "openmpi");
    const int64_t advised[] = {3, UNKNOWN};
    for (size_t i = 0; i < ARRAY_LENGTH(advised); i++) {
        request.cpus = advised[i];
        assert_has("gridengine", &request, "-pe openmpi 16\n#$ -l h_rss=512M\n");
        assert_has("pbs", &request, "ncpus=16:mpiprocs=16");
        assert_has("torque", &request, "ppn=16");
        assert_has("lsf", &request, "-n 16\n");
    }
}

TEST(the_node_with_the_fewest_tasks_has_enough_memory)
{
    struct resource_request request = mpi_job("slurm", 2, 5);
    request.cpus = 5;
    request.terms.memory_is_per_cpu = true;
    assert_has("slurm", &request, "--ntasks=5\n#SBATCH --mem-per-cpu=4G\n");
    assert_has("pbs", &request, "=1:ncpus=3:mpiprocs=3:mem=8gb:ompthreads=1+1:ncpus=2:mpiprocs=2:");
    assert_has("torque", &request, "nodes=1:ppn=3+1:ppn=2\n");
}

TEST(without_advice_on_cpus_memory_is_shared_among_those_that_it_had)
{
    struct resource_request request = mpi_job("slurm", 1, 1);
    request.terms.memory_is_per_cpu = true;
    request.cpus = UNKNOWN;
    assert_string_equal(lines("slurm", &request), "# mpi\n#SBATCH --mem=8G\n");
    request.asked_cpus = 4;
    assert_has("slurm", &request, "--mem-per-cpu=2G\n#SBATCH --cpus-per-task=4\n");
    assert_has("pbs", &request, "select=1:ncpus=4:mem=8gb\n");
}

TEST(gpus_in_each_syntax)
{
    struct resource_request request = mpi_job("", 2, 0);
    request.gpus = 6;
    assert_has("torque", &request, "nodes=2:ppn=16:gpus=3\n");
    assert_has("gridengine", &request, "#$ -l gpu=3\n");
    assert_has("lsf", &request, "#BSUB -gpu \"num=3\"\n");
    assert_has("htcondor", &request, "request_gpus = 3\n");
    assert_has("snakemake", &request, "mpi:gpu=6\n");
}

TEST(cylc_gets_the_directives_of_the_system_below_it)
{
    static const char *const cases[][2] = {
        {"cylc", " --mem = 8G\n"},
        {"torque", " -l nodes = 1:ppn=32\n"},
        {"moab", " -l mem = 8gb\n"},
        {"gridengine", " -pe = smp 32\n"},
        {"lsf", " -R = '\"span[hosts=1] rusage[mem=8GB/host]\"'\n"},
        {"loadleveler", "[[mpi]]\n        # No directives are known for LoadLeveler.\n"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct resource_request request = mpi_job(cases[i][0], 1, 0);
        assert_has("cylc", &request, cases[i][1]);
    }
}

TEST(retries_ask_for_more_where_the_system_can)
{
    struct resource_request request = model;
    request.first_memory_bytes = 500 * MIB;
    assert_has("nextflow", &request,
               "memory = { 1.MB * (task.attempt == 1 ? 500 : 1200 * (task.attempt - 1)) }\n"
               "        errorStrategy = 'retry'\n"
               "        maxRetries = 2\n");
    assert_has("snakemake", &request, "mem_mb=525 if attempt < 2 else 1259 * (attempt - 1)\n");
    assert_has("snakemake", &request, "\nretries: 2\n");
    assert_has("htcondor", &request, "request_memory = max({500, 1200 * (NumHolds");
    assert_has("slurm", &request, "the full amount.\n#SBATCH --mem=1200M\n");
}

TEST(formulas_are_rounded_up)
{
    struct resource_request request = model;
    request.scale_tag = "reads";
    request.memory_formula = (struct formula){99.5 * MIB, 2.00001 * MIB, 1};
    request.wall_formula = (struct formula){0, 30 * SECOND_MS, 1.25};
    assert_has("nextflow", &request, "memory = { 1.MB * (101 + 2.001 * (reads as double)) }\n");
    assert_has("nextflow", &request, "{ 1.min * (3 + 0.5 * Math.pow((reads as double), 1.25)) }\n");
    assert_has("snakemake", &request, "mem_mb=int(106 + 2.098 * float(wildcards['reads']))\n");
    assert_has("htcondor", &request, "advised_minutes = int(1 + 0.5 * pow($(reads), 1.25))\n");
    assert_has("slurm", &request, "add --at.\n#SBATCH --mem=1200M\n");
    request.scale_tag = "input_size_mb";
    assert_has("snakemake", &request, "runtime=int(1 + 0.5 * pow(input.size_mb, 1.25))\n");
}

TEST(an_engine_has_one_place_for_a_name_whoever_ran_it)
{
    struct resource_request request = model;
    request.user = "ada";
    assert_has("slurm", &request, "# model, as run by ada: Few runs.\n#SBATCH");
    assert_null(strstr(lines("nextflow", &request), "{"));
    assert_null(strstr(lines("cylc", &request), "["));
    assert_null(strstr(lines("snakemake", &request), "="));
}

TEST(a_tag_or_an_environment_that_is_no_plain_word_is_not_printed)
{
    struct resource_request request = model;
    request.scale_tag = "x'])+exit(";
    request.memory_formula = (struct formula){0, MIB, 1};
    TEXT_COPY(request.terms.parallel_environment, "smp 1 -V");
    assert_has("snakemake", &request, "mem_mb=1259\n");
    assert_null(strstr(lines("snakemake", &request), "exit"));
    assert_has("gridengine", &request, "#$ -pe smp 4\n");
}

static const char *own_syntax(const struct job *job)
{
    return directive_syntax_of(&(struct resource_request){.terms = terms_of_job(job)});
}

TEST(a_jobs_own_syntax_is_its_engines_else_its_batch_systems)
{
    struct job job;
    job_clear(&job);
    assert_null(own_syntax(&job));
    TEXT_COPY(job.scheduler, "lsf");
    assert_string_equal(own_syntax(&job), "lsf");
    TEXT_COPY(job.workflow_task, "align.A");
    assert_string_equal(own_syntax(&job), "snakemake");
    TEXT_COPY(job.name, "nf-ALIGN_(s1)");
    assert_string_equal(own_syntax(&job), "nextflow");
    TEXT_COPY(job.cycle, "1");
    assert_string_equal(own_syntax(&job), "cylc");
}

TEST(no_advice_is_only_a_comment_in_every_syntax)
{
    struct resource_request request = {"x", "", UNKNOWN, UNKNOWN, UNKNOWN, 2, UNKNOWN};
    struct span name;
    for (struct span rest = span_of(DIRECTIVE_SYNTAXES); span_split(&rest, '|', &name);) {
        char syntax[32];
        span_copy(syntax, sizeof syntax, name);
        const char *text = lines(syntax, &request);
        assert_string_equal(text + strspn(text, " #/For"), "x\n");
    }
    assert_false(directives_print("cron", &(struct request_list){0}, stdout));
}

TEST(names_stay_text)
{
    struct resource_request request = model;
    request.name = "a'\"\n{{\\u0a\033\xff\xe2\x80\xa8.";
    request.remark = "";
    const char *comment = "a'\"\\x0a\\x7b\\x7b\\x5cu0a\\x1b\\xff\\xe2\\x80\\xa8.\n";
    assert_non_null(strstr(lines("slurm", &request), comment));
    assert_null(strstr(lines("cylc", &request), "[["));
    assert_non_null(strstr(lines("nextflow", &request),
                           "'a\\\\x{27}\\\\x{22}\\\\x{a}\\\\x{7b}\\\\x{7b}\\\\x{5c}u0a\\\\x{1b}"
                           "\\\\x{ff}\\\\x{2028}\\\\x{2e}' {\n"));
    assert_null(strstr(lines("snakemake", &request), "mem_mb"));
    request.name = "a:b=exit()";
    assert_null(strstr(lines("snakemake", &request), "  - "));
    request.name = "root";
    assert_null(strstr(lines("cylc", &request), "[["));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_syntax),
        cmocka_unit_test(several_nodes_are_asked_for_node_by_node),
        cmocka_unit_test(tasks_keep_their_number_and_their_nodes),
        cmocka_unit_test(there_are_never_fewer_cpus_than_tasks),
        cmocka_unit_test(the_node_with_the_fewest_tasks_has_enough_memory),
        cmocka_unit_test(without_advice_on_cpus_memory_is_shared_among_those_that_it_had),
        cmocka_unit_test(gpus_in_each_syntax),
        cmocka_unit_test(cylc_gets_the_directives_of_the_system_below_it),
        cmocka_unit_test(retries_ask_for_more_where_the_system_can),
        cmocka_unit_test(formulas_are_rounded_up),
        cmocka_unit_test(an_engine_has_one_place_for_a_name_whoever_ran_it),
        cmocka_unit_test(a_tag_or_an_environment_that_is_no_plain_word_is_not_printed),
        cmocka_unit_test(a_jobs_own_syntax_is_its_engines_else_its_batch_systems),
        cmocka_unit_test(no_advice_is_only_a_comment_in_every_syntax),
        cmocka_unit_test(names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
