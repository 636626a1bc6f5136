/* The importers of model/sources.def. */
#include "import/history.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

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

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/*
 * `each` is what the inputs of its files have in common, and counts those with problems. Only a
 * sink that fails stops the others.
 */
static void read_folder(const struct importer *importer, const char *path, struct input *each,
                        struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, versionsort);
    if (count < 0) {
        warner_say(each->problems.warner, "%s: %s", path, strerror(errno));
        each->problems.count++;
    }
    for (int i = 0; i < count; free(entries[i++])) {
        char below[PATH_MAX];
        struct stat status;
        if (each->has_sink_failed || !TEXT_FORMAT(below, "%s/%s", path, entries[i]->d_name) ||
            lstat(below, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            read_folder(importer, below, each, error);
        if (!S_ISREG(status.st_mode))
            continue;
        struct input input = {.problems = {below, each->problems.warner},
                              each->sink,
                              each->header,
                              .is_in_folder = true};
        int problems = input_read_file(&input, importer->read, error);
        if (problems < 0 && !input.has_sink_failed)
            warner_say(each->problems.warner, "%s", error->text);
        each->has_sink_failed = input.has_sink_failed;
        each->problems.count += problems != 0;
    }
    free(entries);
}

int importer_read(const struct importer *importer, const char *path, const char *header,
                  const struct job_sink *sink, const struct warner *warner, struct error *error)
{
    struct stat status;
    if (importer->read_path)
        return importer->read_path(path, sink, warner, error);
    struct input input = {.problems = {path, warner}, .sink = sink, .header = header};
    if (!importer->takes_folders || stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return input_read_file(&input, importer->read, error);
    read_folder(importer, path, &input, error);
    return input.has_sink_failed ? -EIO : input.problems.count;
}
