/* Reading a scheduler's own history. */
#pragma once

#include "import/input.h"

struct importer {
    input_reader *read;  /* of a history in a file of text */
    const char *operand; /* such as FILE */
    bool takes_header;
    bool takes_folders; /* it is given each file in and below one */
    /* Of any other history. It returns as importer_read() does. */
    int (*read_path)(const char *path, const struct job_sink *sink, const struct warner *warner,
                     struct error *error);
};

/* By the rows of model/sources.def. A source that is no history has no `operand`. */
extern const struct importer importers[SOURCE_COUNT];

/* Their names, as "|NAME|NAME". */
extern const char importer_names[];

/*
 * Delivers each attempt in `path`, in bounded memory. What cannot be read goes to `warner` with its
 * line, and the rest is delivered. Returns the number of such problems, or a negative errno if the
 * input is refused. `header` may be NULL.
 */
int importer_read(const struct importer *importer, const char *path, const char *header,
                  const struct job_sink *sink, const struct warner *warner, struct error *error);
