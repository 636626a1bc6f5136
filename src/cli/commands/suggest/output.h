/* Advice as rows: a table for people, or CSV and JSON. */
#pragma once

#include "analysis/advice/history.h"
#include "render/rows.h"

int advice_print(const struct advice_history *history, const struct advice_options *options,
                 const struct row_format *format, struct error *error);
