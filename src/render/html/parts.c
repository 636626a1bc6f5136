/* Packs the tables of parts as text, and the curves of programs, nodes and GPUs as runs. */
#include "render/html/parts.h"

#include "render/chart.h"
#include "render/parts/marks.h"

enum {
    MEMORY_STEPS = 16384, /* up to the job's peak: finer than any screen */
    CPU_STEPS = 1000,     /* in a share, or in one CPU */
    /* CPU time comes in ticks of up to 10 ms, so its rate over a shorter span is noise. */
    SHORTEST_RATE_SPAN_MS = 200,
};

/* A list of counts and nulls, in which -N repeats the last value N times more. */
struct runs {
    struct html_json *json;
    bool has_begun;
    int64_t last, repeats;
};

static void flush_repeats(struct runs *runs)
{
    if (runs->repeats) {
        html_json_raw(runs->json, ",");
        html_json_integer(runs->json, -runs->repeats);
    }
    runs->repeats = 0;
}

static void add_value(struct runs *runs, double value)
{
    int64_t count = isnan(value) ? UNKNOWN : llround(fmin(fmax(value, 0), 0x1p52));
    if (runs->has_begun && count == runs->last) {
        runs->repeats++;
        return;
    }
    flush_repeats(runs);
    html_json_raw(runs->json, runs->has_begun ? "," : "");
    html_json_integer(runs->json, count);
    runs->has_begun = true;
    runs->last = count;
}

struct packing {
    struct html_json *json;
    const struct job_detail *detail;
    int64_t memory_unit_bytes;
    bool is_of_gpus; /* their memory and busy time stand for memory and CPU time */
};

/* Gives memory in bytes, or for METRIC_CPU a share or CPUs. */
typedef double curve_reader(const void *curve, const struct series *job, enum metric metric,
                            size_t index);

static void append_curve(const struct packing *packing, const char *name, const void *curve,
                         curve_reader *read)
{
    struct html_json *json = packing->json;
    const struct series *job = &packing->detail->series;
    html_json_raw(json, "{\"name\":");
    html_json_text(json, name);
    for (int is_cpu = 0; is_cpu <= 1; is_cpu++) {
        struct runs runs = {json};
        double scale = is_cpu ? CPU_STEPS : 1 / (double)packing->memory_unit_bytes;
        html_json_raw(json, is_cpu ? ",\"cpu\":[" : ",\"memory\":[");
        enum metric metric = packing->is_of_gpus ? (is_cpu ? METRIC_GPU_BUSY : METRIC_GPU_MEMORY)
                                                 : (is_cpu ? METRIC_CPU : METRIC_RSS);
        for (size_t i = 0; i < job->count; i++)
            add_value(&runs, scale * read(curve, job, metric, i));
        flush_repeats(&runs);
        html_json_raw(json, "]");
    }
    html_json_raw(json, "}");
}

static double read_layer(const void *curve, const struct series *job, enum metric metric,
                         size_t index)
{
    (void)job;
    const struct stack_level *levels = curve;
    return metric == METRIC_CPU ? levels[index].cpu_share : levels[index].rss_bytes;
}

static double read_own_series(const void *curve, const struct series *job, enum metric metric,
                              size_t index)
{
    int64_t to_ms = job->points[index].offset_ms;
    int64_t from_ms = span_start_ms(job, index);
    if (metrics[metric].fold == FOLD_TOTAL)
        from_ms = MIN(from_ms, MAX(to_ms - SHORTEST_RATE_SPAN_MS, 0));
    return chart_value(curve, metric, (double)from_ms, (double)to_ms);
}

static int append_programs(const struct packing *packing, const struct part_table *table)
{
    AUTO_STACK struct stack stack = {0};
    int result = stack_make(&stack, packing->detail, table);
    for (size_t i = 0; result == 0 && i < stack.count; i++) {
        html_json_raw(packing->json, i ? "," : "");
        append_curve(packing, stack.layers[i].name, stack.layers[i].levels, read_layer);
    }
    return result;
}

static void append_own_curves(struct packing packing, enum part_kind kind,
                              const struct part_table *table)
{
    packing.is_of_gpus = kind == PART_GPU;
    const struct part_list *parts = &packing.detail->parts;
    const char *separator = "";
    for (size_t row = 0; row < table->grid.count; row++) {
        const char *name = table->grid.rows[row][PART_COLUMN_name].text;
        for (size_t i = 0; name && i < parts->count; i++) {
            const struct part *part = &parts->items[i];
            if (part->kind != kind || !part->series.count || strcmp(part->name, name) != 0)
                continue;
            html_json_raw(packing.json, separator);
            append_curve(&packing, name, &part->series, read_own_series);
            separator = ",";
        }
    }
}

static int append_marks(const struct packing *packing, enum part_kind kind)
{
    struct html_json *json = packing->json;
    AUTO_MARKS struct marks marks = {0};
    int result = marks_of_parts(&marks, packing->detail, kind);
    html_json_raw(json, ",\"marks\":[");
    for (size_t i = 0; i < marks.count; i++) {
        const struct mark *mark = &marks.items[i];
        const int64_t numbers[] = {mark->from_ms, mark->to_ms, (int64_t)mark->lane};
        html_json_raw(json, i ? ",[" : "[");
        html_json_text(json, mark->name);
        for (size_t k = 0; k < ARRAY_LENGTH(numbers); k++) {
            html_json_raw(json, ",");
            html_json_integer(json, numbers[k]);
        }
        html_json_raw(json, "]");
    }
    html_json_raw(json, "],\"unmarked\":");
    html_json_integer(json, (int64_t)marks.left_out);
    return result;
}

/* Its name, its header, whether it holds text, and then its cells. */
static void append_column(struct html_json *json, const struct grid *grid, size_t index)
{
    const struct column *column = grid->columns[index];
    bool is_text = column->type == CELL_TEXT;
    html_json_raw(json, "[");
    html_json_text(json, column->name);
    html_json_raw(json, ",");
    html_json_text(json, format_header(column->header).text);
    html_json_raw(json, is_text ? ",1" : ",0");
    for (size_t row = 0; row < grid->count; row++) {
        union cell cell = grid->rows[row][index];
        html_json_raw(json, ",");
        if (!cell_is_known(column->type, cell))
            html_json_raw(json, "null");
        else
            html_json_text(json, is_text ? cell.text : format_cell(column->type, cell).text);
    }
    html_json_raw(json, "]");
}

static void append_table(struct html_json *json, const struct part_table *table)
{
    html_json_raw(json, ",\"note\":");
    html_json_text(json, table->note);
    html_json_raw(json, ",\"columns\":[");
    for (size_t i = 0; i < table->columns.count; i++) {
        if (i && !grid_knows_any(&table->grid, table->columns.indexes[i]))
            continue;
        html_json_raw(json, i ? "," : "");
        append_column(json, &table->grid, table->columns.indexes[i]);
    }
    html_json_raw(json, "]");
}

static int append_kind(const struct packing *packing, enum part_kind kind,
                       const struct part_table *table)
{
    struct html_json *json = packing->json;
    int result = 0;
    html_json_raw(json, ",");
    html_json_text(json, part_kind_names[kind]);
    html_json_raw(json, ":{\"title\":");
    html_json_text(json, part_kinds[kind].title);
    append_table(json, table);
    if (kind == PART_PHASE || kind == PART_STEP)
        result = append_marks(packing, kind);
    if (kind == PART_PROGRAM || kind == PART_NODE || kind == PART_GPU) {
        html_json_raw(json, ",\"curves\":[");
        if (kind == PART_PROGRAM)
            result = append_programs(packing, table);
        else
            append_own_curves(*packing, kind, table);
        html_json_raw(json, "]");
    }
    html_json_raw(json, "}");
    return result;
}

static int64_t memory_unit_of(const struct series *series)
{
    int64_t unit_bytes = KIB;
    for (size_t i = 0; i < series->count; i++) {
        while (sample_get(&series->points[i].sample, METRIC_RSS) / unit_bytes > MEMORY_STEPS)
            unit_bytes *= 2;
    }
    return unit_bytes;
}

int html_json_parts(struct html_json *json, const struct job_detail *detail, struct error *error)
{
    struct packing packing = {json, detail, memory_unit_of(&detail->series)};
    html_json_raw(json, "{\"memory_unit\":");
    html_json_integer(json, packing.memory_unit_bytes);
    int result = 0;
    for (enum part_kind kind = PART_UNKNOWN + 1; result == 0 && kind < PART_KIND_COUNT; kind++) {
        struct part_table table;
        result = part_table_make(&table, detail, kind, error);
        if (table.only_program[0]) {
            html_json_raw(json, ",\"only_program\":");
            html_json_text(json, table.only_program);
        }
        if (result == 0 && table.grid.count && append_kind(&packing, kind, &table) < 0)
            result = error_no_memory(error);
        grid_clear(&table.grid);
    }
    html_json_raw(json, "}");
    return result;
}
