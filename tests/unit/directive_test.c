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

TEST(each_syntax)
{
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
                                                   "        time = '1561m'\n"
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

TEST(no_advice_is_only_a_comment_in_every_syntax)
{
    struct resource_request request = {"x", "", UNKNOWN, UNKNOWN, UNKNOWN, 2, UNKNOWN};
    struct span name;
    for (struct span rest = span_of(DIRECTIVE_SYNTAXES); span_split(&rest, '|', &name);) {
        char syntax[32];
        span_copy(syntax, sizeof syntax, name);
        const char *text = lines(syntax, &request);
        assert_string_equal(text + strspn(text, " #/"), "x\n");
    }
    assert_false(directives_print("lsf", &(struct request_list){0}, stdout));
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
        cmocka_unit_test(no_advice_is_only_a_comment_in_every_syntax),
        cmocka_unit_test(names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
