/* What jobs are grouped and chosen by. */
#include "model/job_key.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/clock.h"

static const struct {
    struct column column;
    enum column_id from;
    const char *calendar_format;
} derived_keys[KEY_KIND_COUNT] = {
    [KEY_FINDING] = {{"finding", "FINDING", CELL_TEXT, "a kind of finding that it has"}},
    [KEY_DAY] = {{"day", "DAY", CELL_TEXT, "the local date of its start"},
                 COLUMN_started,
                 "%Y-%m-%d"},
    [KEY_WEEK] = {{"week", "WEEK", CELL_TEXT, "the ISO week of its start"},
                  COLUMN_started,
                  "%G-W%V"},
    [KEY_MONTH] = {{"month", "MONTH", CELL_TEXT, "the month of its start"},
                   COLUMN_started,
                   "%Y-%m"},
    [KEY_STEM] = {{"stem", "STEM", CELL_TEXT, "its name, with * for each number or id"},
                  COLUMN_name},
};

int job_key_parse(const char *text, struct job_key *key, struct error *error)
{
    struct span name = span_of(text);
    for (enum key_kind kind = KEY_DAY; kind < KEY_KIND_COUNT; kind++) {
        if (span_equals(name, derived_keys[kind].column.name)) {
            *key = (struct job_key){kind, derived_keys[kind].from};
            return 0;
        }
    }
    int column = job_column_find(name);
    if (column >= 0 && job_column_is_public(column))
        *key = (struct job_key){KEY_COLUMN, column};
    else if (span_skip_prefix(&name, "tag:") && name.length)
        *key = (struct job_key){KEY_TAG, .tag = name.start};
    else
        return error_set(error, EINVAL,
                         "'%.80s' is not a column, 'day', 'week', 'month', 'stem' or 'tag:NAME'",
                         text);
    return 0;
}

struct column job_key_column(const struct job_key *key, const char *name)
{
    if (key->kind == KEY_TAG)
        return (struct column){name, key->tag, CELL_TEXT, "a tag"};
    return key->kind == KEY_COLUMN ? *job_column(key->column) : derived_keys[key->kind].column;
}

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

static size_t uuid_length(const char *text)
{
    static const size_t fields[] = {8, 4, 4, 4, 12};
    size_t length = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        if ((i && text[length++] != '-') || strspn(text + length, HEX_DIGITS) != fields[i])
            return 0;
        length += fields[i];
    }
    return length;
}

/* Of a UUID, or of a hash as long as git's short ones, that is a word of its own; else 0. */
static size_t id_length(const char *word)
{
    size_t length = MAX(uuid_length(word), strspn(word, HEX_DIGITS));
    bool is_id =
        length >= 7 && strcspn(word, DIGITS) < length && !isalnum((unsigned char)word[length]);
    return is_id ? length : 0;
}

static size_t number_length(const char *text)
{
    size_t length = strspn(text, DIGITS);
    size_t decimals = length && text[length] == '.' ? strspn(text + length + 1, DIGITS) : 0;
    return decimals ? length + 1 + decimals : length;
}

static void put_stem(const char *name, char *stem)
{
    for (const char *at = name; *at; stem++) {
        bool starts_word = at == name || !isalnum((unsigned char)at[-1]);
        size_t length = MAX(starts_word ? id_length(at) : 0, number_length(at));
        *stem = (char)(length ? '*' : *at);
        at += MAX(length, 1);
    }
    *stem = '\0';
}

const char *job_key_text(const struct job_key *key, const struct job *job, struct key_text *scratch)
{
    if (key->kind == KEY_TAG)
        return tags_get(&job->tags, key->tag);
    enum cell_type type = job_column(key->column)->type;
    union cell cell = job_get(job, key->column);
    if (!cell_is_known(type, cell))
        return NULL;
    if (key->kind == KEY_STEM)
        put_stem(cell.text, scratch->text);
    else if (key->kind != KEY_COLUMN)
        TEXT_COPY(scratch->text,
                  format_local_instant(cell.integer, derived_keys[key->kind].calendar_format).text);
    else if (type == CELL_TEXT)
        return cell.text;
    else if (cell_type_is_real(type))
        TEXT_FORMAT(scratch->text, "%g", cell.real);
    else if (type == CELL_INSTANT_MS)
        TEXT_COPY(scratch->text, format_instant(cell.integer).text);
    else
        TEXT_FORMAT(scratch->text, "%" PRId64, cell.integer);
    return scratch->text;
}

union cell job_key_cell(const struct job_key *key, const struct job *job, struct key_text *scratch)
{
    const char *text = job_key_text(key, job, scratch);
    enum cell_type type = key->kind == KEY_COLUMN ? job_column(key->column)->type : CELL_TEXT;
    if (type == CELL_TEXT)
        return (union cell){.text = text};
    union cell cell = job_get(job, key->column);
    if (text && cell_type_is_real(type))
        cell.real = strtod(text, NULL);
    else if (text && type == CELL_INSTANT_MS)
        cell.integer -= cell.integer % SECOND_MS;
    return cell;
}

struct column_set job_key_columns(const struct job_key *key)
{
    return key->kind == KEY_TAG ? (struct column_set){0} : COLUMN_SET(key->column);
}
