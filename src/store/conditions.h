/* Which jobs a query is about, in SQL. Its table of rows goes by the name `job`. */
#pragma once

#include "store/connection.h"

/* Appends " AND ..." for each condition. */
void conditions_append(sqlite3_str *sql, const struct file_layout *layout,
                       const struct job_query *query);
