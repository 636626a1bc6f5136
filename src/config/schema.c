/* Looking up a name from a config file, with a hint if it is misspelt. */
#include "config/schema.h"

#include <string.h>

/* The edits that turn one word into the other. `to` is shorter than CONFIG_NAME_SIZE. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t row[CONFIG_NAME_SIZE];
    size_t length = strlen(to);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (*from != to[i - 1]);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

bool config_name_resembles(const char *name, const char *known)
{
    return edit_distance(name, known) <= 2 || strcasestr(name, known) ||
           (strlen(name) >= 4 && strcasestr(known, name));
}

int config_unknown(const char *what, const char *name, const char *similar, struct error *error)
{
    if (similar)
        return error_set(error, EINVAL, "unknown %s '%.80s'; did you mean '%s'?", what, name,
                         similar);
    return error_set(error, EINVAL, "unknown %s '%.80s'; 'man jobmon.conf' lists the %ss", what,
                     name, what);
}

int config_find_key(const struct config_key *keys, const char *name, struct error *error)
{
    const char *similar = NULL;
    for (int i = 0; keys[i].name; i++) {
        if (strcmp(name, keys[i].name) == 0)
            return i;
        if (config_name_resembles(name, keys[i].name))
            similar = keys[i].name;
    }
    return config_unknown("key", name, similar, error);
}
