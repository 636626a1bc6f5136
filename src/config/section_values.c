/* The values that sections have set. */
#include "config/section_values.h"

#include "base/array.h"
#include "config/config_line.h"
#include "config/section_text.h"

static char *spell(const struct config_entry *entry)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    fputs(entry->key->is_list ? "{" : "", out);
    for (size_t i = 0; i < entry->value_count; i++) {
        fputs(i ? ", " : "", out);
        section_text_print_word(entry->values[i], out);
    }
    fputs(entry->key->is_list ? "}" : "", out);
    (void)fclose(out);
    return text;
}

static void free_value(struct section_value *value)
{
    free(value->title);
    free(value->text);
    free(value->origin);
}

static bool share_section(const struct section_value *a, const struct section_value *b)
{
    return a->section == b->section && strcmp(a->title, b->title) == 0;
}

int section_values_put(struct section_values *values, const struct config_entry *entry)
{
    struct section_value value = {entry->section->name, entry->key->name, strdup(entry->title),
                                  spell(entry), strdup(entry->origin)};
    if (!value.title || !value.text || !value.origin ||
        ARRAY_RESERVE(values->items, values->capacity, values->count + 1) < 0) {
        free_value(&value);
        return -ENOMEM;
    }
    struct section_value *end = values->items + values->count;
    struct section_value *place = values->items;
    while (place < end && !share_section(place, &value))
        place++;
    for (; place < end && share_section(place, &value); place++) {
        if (place->key == value.key) {
            free_value(place);
            *place = value;
            return 0;
        }
    }
    memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
    *place = value;
    values->count++;
    return 0;
}

void section_values_print(const struct section_values *values, bool with_origins, FILE *out)
{
    for (size_t i = 0; i < values->count; i++) {
        const struct section_value *value = &values->items[i];
        if (i == 0 || !share_section(value, value - 1)) {
            fprintf(out, "%s ", value->section);
            section_text_print_word(value->title, out);
            fputs(" {\n", out);
        }
        fprintf(out, "    %s = %s", value->key, value->text);
        config_end_line(with_origins ? value->origin : NULL, out);
        if (i + 1 == values->count || !share_section(value, value + 1))
            fputs("}\n", out);
    }
}

void section_values_free(struct section_values *values)
{
    for (size_t i = 0; i < values->count; i++)
        free_value(&values->items[i]);
    free(values->items);
}
