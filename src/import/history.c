/* The importers of model/sources.def. */
#include "import/history.h"

#include "import/cylc/run.h"
#include "import/readers.h"
#include "import/sacct/sacct.h"

const struct importer importers[SOURCE_COUNT] = {
#define SOURCE(...)
#define HISTORY(id, name, importer, ...) [SOURCE_##id] = {UNWRAP importer},
#include "model/sources.def"
};

const char importer_names[] =
#define SOURCE(...)
#define HISTORY(id, name, ...) "|" name
#include "model/sources.def"
    ;

int importer_read(const struct importer *importer, const char *path, const char *header,
                  const struct job_sink *sink, const struct warner *warner, struct error *error)
{
    if (importer->read_path)
        return importer->read_path(path, sink, warner, error);
    struct input input = {.problems = {path, warner}, .sink = sink, .header = header};
    return input_read_file(&input, importer->read, error);
}
