/* A dictionary of JSON values, and run-length codes into it. */
#include "render/html/column.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* A place in the hash table of `values`. */
struct value_slot {
    uint32_t code; /* 0 if the slot is free */
    uint32_t offset, length;
};

void html_column_free(struct html_column *column)
{
    html_json_free(&column->values);
    html_json_free(&column->codes);
    free(column->slots);
    *column = (struct html_column){0};
}

/* The slot that holds the same text as `value`, or the free one where it belongs. */
static struct value_slot *slot_for(const struct html_column *column, struct value_slot value)
{
    const char *text = column->values.bytes + value.offset;
    uint64_t hash = hash_bytes(HASH_START, text, value.length);
    for (size_t at = (size_t)(hash ^ hash >> 32);; at++) {
        struct value_slot *slot = &column->slots[at & (column->slot_count - 1)];
        if (!slot->code || (slot->length == value.length &&
                            memcmp(column->values.bytes + slot->offset, text, value.length) == 0))
            return slot;
    }
}

static int grow_slots(struct html_column *column)
{
    size_t old_count = column->slot_count;
    size_t new_count = MAX(2 * old_count, 64);
    struct value_slot *slots = calloc(new_count, sizeof *slots);
    if (!slots)
        return -ENOMEM;
    struct value_slot *old = column->slots;
    column->slots = slots;
    column->slot_count = new_count;
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].code)
            *slot_for(column, old[i]) = old[i];
    }
    free(old);
    return 0;
}

static void add_code(struct html_column *column, uint32_t code)
{
    if (column->codes.length && code == column->last_code) {
        column->repeats++;
        return;
    }
    if (column->repeats) {
        html_json_raw(&column->codes, ",");
        html_json_integer(&column->codes, -column->repeats);
    }
    html_json_raw(&column->codes, ",");
    html_json_integer(&column->codes, code);
    column->last_code = code;
    column->repeats = 0;
}

int html_column_add(struct html_column *column, enum cell_type type, union cell cell)
{
    if (column->distinct >= column->slot_count / 2 && grow_slots(column) < 0)
        return -ENOMEM;
    size_t offset = column->values.length;
    html_json_raw(&column->values, ",");
    html_json_cell(&column->values, type, cell);
    if (column->values.is_out_of_memory || column->values.length > UINT32_MAX)
        return -ENOMEM;
    struct value_slot value = {column->distinct + 1, (uint32_t)offset,
                               (uint32_t)(column->values.length - offset)};
    struct value_slot *slot = slot_for(column, value);
    add_code(column, slot->code);
    if (slot->code) {
        column->values.length = offset;
    } else {
        *slot = value;
        column->distinct++;
    }
    return column->codes.is_out_of_memory ? -ENOMEM : 0;
}

static void write_without_first_comma(const struct html_json *list, FILE *out)
{
    if (list->length)
        fwrite(list->bytes + 1, 1, list->length - 1, out);
}

void html_column_write(const struct html_column *column, FILE *out)
{
    fputs("{\"values\":[", out);
    write_without_first_comma(&column->values, out);
    fputs("],\n\"codes\":[", out);
    write_without_first_comma(&column->codes, out);
    if (column->repeats)
        fprintf(out, ",-%" PRId64, column->repeats);
    fputs("]}", out);
}
