/* The section `family NAME`. Its member of the settings is a struct family_rules. */
#pragma once

#include "config/schema.h"

int family_section_check_name(const char *title, struct error *error);
int family_section_set_names(void *member, struct config_entry *entry, struct error *error);
