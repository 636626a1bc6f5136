/* What jobs are grouped and chosen by. */
#include "model/job_key.h"

#include <inttypes.h>

#include "base/clock.h"

int job_key_parse(const char *text, struct job_key *key, struct error *error)
{
    struct span name = span_of(text);
    int column = job_column_find(name);
    if (column >= 0 && job_column_is_public(column))
        *key = (struct job_key){.kind = KEY_COLUMN, .column = column};
    else if (span_equals(name, "day"))
        *key = (struct job_key){.kind = KEY_DAY};
    else if (span_skip_prefix(&name, "tag:") && name.length)
        *key = (struct job_key){.kind = KEY_TAG, .tag = name.start};
    else
        return error_set(error, EINVAL, "'%.80s' is not a column, 'day' or 'tag:NAME'", text);
    return 0;
}

const char *job_key_value(const struct job_key *key, const struct job *job, struct label *scratch)
{
    if (key->kind == KEY_TAG)
        return tags_get(&job->tags, key->tag);
    if (key->kind == KEY_DAY) {
        *scratch = format_local_instant(job->started_ms, "%Y-%m-%d");
        return is_known(job->started_ms) ? scratch->text : NULL;
    }
    enum cell_type type = job_column(key->column)->type;
    union cell cell = job_get(job, key->column);
    if (type == CELL_TEXT)
        return cell.text;
    if (!cell_is_known(type, cell))
        return NULL;
    if (cell_type_is_real(type))
        TEXT_FORMAT(scratch->text, "%g", cell.real);
    else if (type == CELL_INSTANT_MS)
        *scratch = format_instant(cell.integer);
    else
        TEXT_FORMAT(scratch->text, "%" PRId64, cell.integer);
    return scratch->text;
}

struct column_set job_key_columns(const struct job_key *key)
{
    if (key->kind == KEY_TAG)
        return (struct column_set){0};
    return COLUMN_SET(key->kind == KEY_DAY ? COLUMN_started : key->column);
}
