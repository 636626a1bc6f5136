/* The section `finding KIND`. The kinds and their ranges are in the table of findings. */
#include "config/finding_section.h"

#include <string.h>

#include "analysis/findings/findings.h"
#include "base/number.h"
#include "config/config_line.h"

static int find_kind(const char *name, struct error *error)
{
    const char *similar = NULL;
    for (size_t kind = 0; kind < finding_kind_count(); kind++) {
        if (strcmp(name, finding_kind_name(kind)) == 0)
            return (int)kind;
        if (config_name_resembles(name, finding_kind_name(kind)))
            similar = finding_kind_name(kind);
    }
    return config_unknown("kind", name, similar, error);
}

int finding_section_check_kind(const char *title, struct error *error)
{
    return find_kind(title, error) < 0 ? -EINVAL : 0;
}

/* NULL for want of memory. */
static struct finding_setting *setting_of(struct finding_settings *settings, const char *title)
{
    if (!settings->kinds)
        settings->kinds = calloc(finding_kind_count(), sizeof *settings->kinds);
    return settings->kinds ? &settings->kinds[find_kind(title, NULL)] : NULL;
}

int finding_section_set_enabled(void *member, struct config_entry *entry, struct error *error)
{
    bool is_enabled;
    struct finding_setting *setting = setting_of(member, entry->title);
    int result = setting ? config_read_switch(entry->values[0], &is_enabled, error) : -ENOMEM;
    if (result < 0)
        return result;
    setting->is_disabled = !is_enabled;
    entry->values[0] = is_enabled ? "true" : "false";
    return 0;
}

int finding_section_set_threshold(void *member, struct config_entry *entry, struct error *error)
{
    double value;
    const struct finding_threshold *threshold =
        finding_kind_threshold((size_t)find_kind(entry->title, NULL));
    if (!threshold->meaning)
        return error_set(error, EINVAL, "this kind has none; it can only be enabled or not");
    if (parse_decimal(span_of(entry->values[0]), &value) < 0 || value < threshold->lowest ||
        value > threshold->highest)
        return error_set(error, ERANGE,
                         "'%.80s' is not a number from %.10g to %.10g: %s (default %g)",
                         entry->values[0], threshold->lowest, threshold->highest,
                         threshold->meaning, threshold->by_default);
    struct finding_setting *setting = setting_of(member, entry->title);
    if (!setting)
        return -ENOMEM;
    setting->has_threshold = true;
    setting->threshold = value;
    return 0;
}
