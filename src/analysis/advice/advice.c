/* Advice for one subject: which runs count, its CPUs, the back-test and the savings. */
#include "analysis/advice/advice.h"

#include "analysis/advice/replay.h"
#include "analysis/advice/submissions.h"

enum {
    SUBMISSIONS_FOR_NODES = 9,
    SUBMISSIONS_FOR_CPUS = 40,
};

static bool tells_of_a_need(const struct run *run)
{
    return run->quality[RESOURCE_MEMORY] >= FIGURE_KILLED ||
           run->quality[RESOURCE_WALL] >= FIGURE_KILLED ||
           run->quality[RESOURCE_CPU_TIME] >= FIGURE_KILLED;
}

/* The latest run with the commonest number of nodes among recent ones. Advice is for that. */
static const struct run *typical_run(const struct run *runs, size_t count)
{
    const struct run *recent[SUBMISSIONS_FOR_NODES];
    size_t taken = 0;
    for (size_t i = count; i-- > 0 && taken < SUBMISSIONS_FOR_NODES;) {
        if (tells_of_a_need(&runs[i]) && !(taken && same_submission(recent[taken - 1], &runs[i])))
            recent[taken++] = &runs[i];
    }
    const struct run *typical = &runs[count - 1];
    size_t most_alike = 0;
    for (size_t i = 0; i < taken; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < taken; k++)
            alike += recent[k]->nodes == recent[i]->nodes;
        if (alike > most_alike) {
            most_alike = alike;
            typical = recent[i];
        }
    }
    return typical;
}

/* Not every source knows a job's tasks, so an older run that does is the better guide. */
static uint32_t choose_terms(const struct subject *subject, const struct run *typical)
{
    const struct request_terms *terms = subject->terms;
    for (size_t i = (size_t)(typical - subject->runs) + 1; i-- > 0;) {
        const struct run *run = &subject->runs[i];
        if (terms[run->terms].tasks && run->nodes == typical->nodes && run->cpus == typical->cpus &&
            terms[run->terms].scheduler == terms[typical->terms].scheduler)
            return run->terms;
    }
    return typical->terms;
}

static void take_stock(const struct run *runs, size_t count, struct advice *advice)
{
    const struct run *previous = NULL;
    for (const struct run *run = runs; run < runs + count; run++) {
        if (run->nodes != advice->nodes) {
            advice->runs_on_other_node_counts++;
            continue;
        }
        if (tells_of_a_need(run)) {
            advice->submissions += !previous || !same_submission(previous, run);
            advice->has_status |= run->end_doubt == DOUBT_NONE;
            previous = run;
        }
        advice->runs += tells_of_a_need(run) || run->may_have_crashed;
        advice->kills += run->quality[RESOURCE_MEMORY] == FIGURE_KILLED ||
                         run->quality[RESOURCE_WALL] == FIGURE_KILLED;
        advice->likely_crashes += run->may_have_crashed;
        advice->runs_showing_only_shell += run->shows_only_shell;
        advice->misses_nodes |= run->misses_nodes;
        advice->frees_lazily |= run->doubtful_bytes > MAX(run->figures[RESOURCE_MEMORY], 0) / 10;
        advice->is_of_trees |= run->is_tree;
        advice->lacks_state |= run->lacks_state;
        advice->lacks_step_totals |= run->lacks_step_totals;
        advice->guesses_engine_time |= run->guesses_engine_time;
        advice->runs_without_size += tells_of_a_need(run) && isnan(run->size);
    }
}

/* Fills one use of each list for each run. Those that say nothing are FIGURE_NONE. */
static void take_uses(const struct run *runs, size_t count, const struct advice *advice,
                      struct use *memory, struct use *wall)
{
    for (size_t first = 0, end; first < count; first = end) {
        end = submission_end(runs, count, first);
        bool has_basis = basis_measured_any(&advice->basis, runs + first, end - first);
        for (size_t i = first; i < end; i++) {
            const struct run *run = &runs[i];
            memory[i] = wall[i] = (struct use){.size = run->size, .submission = run->submission};
            if (run->nodes != advice->nodes)
                continue;
            memory[i].amount = add_known(add_known(run->figures[RESOURCE_MEMORY], run->swap_bytes),
                                         run->doubtful_bytes);
            memory[i].quality = basis_quality(&advice->basis, run, has_basis);
            wall[i].amount = add_known(run->figures[RESOURCE_WALL], run->engine_ms);
            wall[i].quality = run->quality[RESOURCE_WALL];
        }
    }
}

struct cpu_use {
    double busy;            /* the most CPUs that any recent run kept busy */
    double least;           /* the most that one needed, whatever it kept busy */
    enum cpu_reason reason; /* for that one */
    bool has_usable_run;    /* that was seen whole, or was killed */
};

static struct cpu_use recent_cpu_use(const struct run *runs, size_t count, int64_t nodes)
{
    struct cpu_use use = {0};
    struct latest_submissions measured = {SUBMISSIONS_FOR_CPUS};
    for (size_t i = count; i-- > 0 && latest_include(&measured, &runs[i]);) {
        const struct run *run = &runs[i];
        if (run->nodes != nodes || run->quality[RESOURCE_CPU_TIME] == FIGURE_NONE ||
            run->quality[RESOURCE_WALL] == FIGURE_NONE)
            continue;
        /* An import's wall time is cut to whole seconds. */
        double wall_ms = (double)run->figures[RESOURCE_WALL] + MAX(run->resolution_ms, 1);
        use.busy = fmax(use.busy, (double)run->figures[RESOURCE_CPU_TIME] / wall_ms);
        if (run->least_cpus > use.least) {
            use.least = run->least_cpus;
            use.reason = run->least_cpus_reason;
        }
        if (run->quality[RESOURCE_CPU_TIME] == FIGURE_MEASURED)
            latest_take(&measured, run);
        use.has_usable_run |= tells_of_a_need(run) && !run->misses_nodes;
    }
    return use;
}

static int64_t cpus_for(double busy, const struct advice *advice)
{
    /* A parallel program that scales this well runs that many threads, and needs a CPU for each. */
    if (busy >= 0.8 * advice->asked_cpus && busy <= advice->asked_cpus)
        busy = advice->asked_cpus;
    double on_each_node = ceil(fmin(busy, 1e9) / (double)advice->nodes - 0.1);
    return terms_round_cpus(&advice->terms, (int64_t)fmax(on_each_node, 1) * advice->nodes,
                            advice->nodes);
}

static void advise_cpus(const struct run *runs, size_t count, struct advice *advice)
{
    struct cpu_use use = recent_cpu_use(runs, count, advice->nodes);
    advice->cpus = use.has_usable_run ? cpus_for(fmax(use.busy, use.least), advice) : UNKNOWN;
    bool is_raised = advice->cpus > cpus_for(use.busy, advice);
    advice->cpu_reason = is_raised ? use.reason : CPUS_AS_USED;
}

static void add_to_total(double *total, double amount)
{
    if (!isnan(amount))
        *total = isnan(*total) ? amount : *total + amount;
}

static void count_savings(const struct run *runs, size_t count, const struct use *memory,
                          struct advice *advice)
{
    for (size_t i = 0; i < count; i++) {
        const struct run *run = &runs[i];
        if (run->nodes != advice->nodes || run->quality[RESOURCE_WALL] != FIGURE_MEASURED)
            continue;
        double hours = (double)run->figures[RESOURCE_WALL] / HOUR_MS;
        int64_t bytes =
            amount_at(&advice->memory_scaling.formula, run->size, advice->memory.amount);
        if (run->memory_limit_bytes > 0 && is_known(bytes) &&
            (memory[i].quality == FIGURE_NONE || memory[i].amount <= bytes)) {
            double spare_gib = (double)(run->memory_limit_bytes - bytes) / GIB;
            add_to_total(&advice->saved_gib_hours, spare_gib * run->nodes * hours);
        }
        if (is_known(advice->cpus))
            add_to_total(&advice->saved_core_hours, (run->cpus - (double)advice->cpus) * hours);
    }
}

/* Without a size to advise for, the constant must cover all the sizes that were seen. */
static void move_to_size(struct need *need, const struct scaling *scaling, double size,
                         const struct need_margin *margin)
{
    if (is_out_of_reach(scaling, size))
        *need = (struct need){UNKNOWN, need->runs, .killed_at = UNKNOWN};
    if (scaling->formula.factor == 0)
        return;
    int64_t amount = amount_at(&scaling->formula, isnan(size) ? scaling->largest : size, UNKNOWN);
    amount = need_round_up(margin, (double)amount, NEED_ROUNDING_PARTS);
    need->amount = isnan(size) ? MAX(need->amount, amount) : amount;
}

static int advise_first_try(const struct use *memory, const struct use *wall, size_t count,
                            struct advice *advice)
{
    const struct formula *formula = &advice->memory_scaling.formula;
    if (first_try_choose(memory, wall, count, &advice->memory, formula, &advice->first_try) < 0)
        return -ENOMEM;
    struct first_try first = advice->first_try;
    advice->first_memory_formula = (struct formula){
        formula->base * first.share, formula->factor * first.share, formula->exponent};
    /* A share of a formula says nothing about the constant beside it. */
    if (formula->factor > 0 && isnan(advice->options->size) &&
        first_try_choose(memory, wall, count, &advice->memory, &(struct formula){0}, &first) < 0)
        return -ENOMEM;
    int64_t bytes = need_round_up(&memory_margin, first.share * (double)advice->memory.amount,
                                  4 * NEED_ROUNDING_PARTS);
    advice->first_memory_bytes = MIN(bytes, advice->memory.amount);
    return 0;
}

int advise(const struct subject *subject, const struct advice_options *options,
           struct advice *advice)
{
    const struct run *runs = subject->runs;
    size_t count = subject->count;
    const struct run *typical = typical_run(runs, count);
    *advice = (struct advice){
        .options = options,
        .nodes = typical->nodes,
        .terms = subject->terms[choose_terms(subject, typical)],
        .first_memory_bytes = UNKNOWN,
        .asked_memory_bytes = typical->memory_limit_bytes,
        .asked_cpus = typical->cpus,
        .saved_gib_hours = NAN,
        .saved_core_hours = NAN,
        .basis = basis_choose(runs, count, typical->nodes),
        .gpus = advise_gpus(runs, count, typical),
        .runs_without_user = subject->runs_without_user,
    };
    AUTO_FREE struct use *memory = calloc(2 * count, sizeof *memory);
    if (!memory)
        return -ENOMEM;
    struct use *wall = memory + count;
    take_stock(runs, count, advice);
    take_uses(runs, count, advice, memory, wall);
    if (options->scale_tag &&
        (scale_choose(memory, count, &memory_margin, &advice->memory_scaling) < 0 ||
         scale_choose(wall, count, &wall_margin, &advice->wall_scaling) < 0))
        return -ENOMEM;
    replay_submissions(subject, memory, wall, advice);
    advise_cpus(runs, count, advice);
    count_savings(runs, count, memory, advice);
    move_to_size(&advice->memory, &advice->memory_scaling, options->size, &memory_margin);
    move_to_size(&advice->wall, &advice->wall_scaling, options->size, &wall_margin);
    if (options->with_retries && is_known(advice->memory.amount))
        return advise_first_try(memory, wall, count, advice);
    return 0;
}

struct resource_request advice_request(const struct subject *subject, const struct advice *advice,
                                       const char *remarks)
{
    struct resource_request request = {
        .name = subject->name,
        .remark = remarks,
        .memory_bytes = advice->memory.amount,
        .cpus = advice->cpus,
        .gpus = advice->runs ? advice->gpus.count : UNKNOWN,
        .nodes = advice->nodes,
        .wall_ms = advice->wall.amount,
        .terms = advice->terms,
        .asked_cpus = advice->asked_cpus,
        .asked_memory_bytes = advice->asked_memory_bytes,
        .user = subject->shares_name ? subject->user : NULL,
        .first_memory_bytes = advice->first_memory_bytes,
    };
    if (isnan(advice->options->size)) {
        request.scale_tag = advice->options->scale_tag;
        request.memory_formula = advice->memory_scaling.formula;
        request.first_memory_formula = advice->first_memory_formula;
        request.wall_formula = advice->wall_scaling.formula;
    }
    return request;
}
