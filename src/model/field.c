/* Access to a struct's members as cells. */
#include "model/field.h"

#include <string.h>

static unsigned choice_named(const char *const names[], const char *name)
{
    for (unsigned value = 1; name && names[value]; value++) {
        if (name[0] == names[value][0] && strcmp(name, names[value]) == 0)
            return value;
    }
    return 0;
}

bool field_set(const struct field *field, void *holder, union cell value)
{
    char *member = (char *)holder + field->offset;
    if (field->choices) {
        unsigned choice = choice_named(field->choices, value.text);
        memcpy(member, &choice, sizeof choice);
        return choice || !value.text;
    }
    if (field->column.type == CELL_TEXT)
        return value.text == member || text_copy(member, field->size, value.text ? value.text : "");
    memcpy(member, &value, sizeof value);
    return true;
}
