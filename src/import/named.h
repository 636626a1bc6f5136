/* Histories that name each value: in paragraphs with a line for each, or in JSON. */
#pragma once

#include "import/entry.h"
#include "import/json.h"

/* Each returns 0 or a negative errno. A name ends at a space or an equals sign. */

/* entry->paragraph has the whole text. */
int named_read_paragraphs(struct entry_reader *reader, bool (*is_separator)(struct span line),
                          struct error *error);

/* Writes the lines of a paragraph for one member of an object. */
typedef void member_writer(FILE *out, const struct table_format *format, const char *name,
                           json_t *value);

/* Reads each object as the paragraph that `write` makes of it. */
int named_read_json(struct entry_reader *reader, member_writer *write, struct error *error);

/* Goes into an object, unless a column has its name: that gets it as JSON. */
member_writer named_write_member;

/* Writes text on one line, with a space for each line break. */
void named_write_text(FILE *out, struct span text);
