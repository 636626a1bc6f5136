/* The section `finding KIND { enabled = BOOLEAN  threshold = NUMBER }`. */
#pragma once

#include "config/schema.h"

int finding_section_check_kind(const char *title, struct error *error);

/* `member` is a struct finding_settings. */
int finding_section_set_enabled(void *member, struct config_entry *entry, struct error *error);
int finding_section_set_threshold(void *member, struct config_entry *entry, struct error *error);
