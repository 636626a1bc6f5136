/* `report --format html`: gathers what the page shows from the store. */
#pragma once

#include "model/finding.h"
#include "store/store.h"

/* `limit` keeps the latest jobs only; 0 keeps all. */
int report_html(struct store *store, const struct job_filter *filter, int64_t limit,
                const struct finding_settings *finding_settings, FILE *out, struct error *error);
