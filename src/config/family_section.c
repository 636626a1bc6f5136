/* The section `family NAME`. */
#include "config/family_section.h"

#include <string.h>

#include "model/family.h"

int family_section_check_name(const char *title, struct error *error)
{
    if (!title[0] || strlen(title) >= JOB_NAME_SIZE)
        return error_set(error, EINVAL, "a family's name has 1 to %d bytes", JOB_NAME_SIZE - 1);
    return 0;
}

int family_section_set_names(void *member, struct config_entry *entry, struct error *error)
{
    if (family_rules_set(member, entry->title, entry->values, entry->value_count) < 0)
        return error_no_memory(error);
    return 0;
}
