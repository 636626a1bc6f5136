/* The importers of model/sources.def. */
#include "import/history.h"

#include "import/cylc/run.h"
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
