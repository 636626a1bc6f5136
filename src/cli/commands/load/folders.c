/* Walks a path, reads the folders that may have changed, and queues them for the store. */
#include "cli/commands/load/folders.h"

#include <limits.h>
#include <string.h>

#include "spool/reader.h"
#include "store/known_folders.h"

struct folder_walk {
    struct load *load;
    struct known_folders *known;
    bool store_failed;
    char previous[PATH_MAX]; /* the last folder met. Subfolders come just before their parent. */
};

static void note_problem(void *context, const char *message)
{
    struct folder_walk *walk = context;
    walk->load->problems++;
    warner_say(&walk->load->progress.problems, "%s", message);
    /* The message begins with the folder's path, and its parent must not be skipped next time. */
    TEXT_COPY(walk->previous, message);
}

static bool knows_folder(void *context, const char *path, uint64_t fingerprint)
{
    struct folder_walk *walk = context;
    if (!known_folders_meet(walk->known, path, fingerprint))
        return false;
    TEXT_COPY(walk->previous, path);
    walk->load->unopened++;
    progress_count(&walk->load->progress);
    return true;
}

static bool lies_below(const char *path, const char *folder)
{
    struct span rest = span_of(path);
    return span_skip_prefix(&rest, folder) && span_skip_prefix(&rest, "/");
}

static int load_folder(void *context, const struct job_folder *folder, struct error *error)
{
    struct folder_walk *walk = context;
    bool has_subfolders = lies_below(walk->previous, folder->path);
    TEXT_COPY(walk->previous, folder->path);
    known_folders_meet(walk->known, folder->path, folder->fingerprint);
    progress_count(&walk->load->progress);

    struct job_detail detail;
    job_detail_clear(&detail);
    int result = spool_read(folder, SPOOL_EVERYTHING, &detail, error);
    if (result == 0) {
        /* A later jobmon must not skip a folder that this one could not read in full. */
        bool can_skip = spool_job_is_final(&detail) && !detail.notes.has_unknown && !has_subfolders;
        struct folder_origin origin = {
            .path = folder->path,
            .fingerprint = can_skip ? folder->fingerprint : 0,
            .is_foreign = folder_is_foreign(folder),
        };
        result = store_put_folder(walk->load->writer, &detail, &origin, error);
        walk->store_failed = result < 0;
    } else {
        /* Neither a monitor that is only starting, nor a folder that is being pruned, is bad. */
        if (result != -EAGAIN && result != -ENOENT)
            note_problem(walk, error->text);
        result = 0;
    }
    job_detail_free(&detail);
    return result;
}

int load_folders(struct load *load, const char *path, struct error *error)
{
    struct folder_walk walk = {.load = load};
    char root[PATH_MAX];
    if (!realpath(path, root)) {
        error_format_system(error, errno, "%s", path);
        note_problem(&walk, error->text);
        return 0;
    }
    int result = known_folders_read(&walk.known, load->store, root, error);
    if (result < 0)
        return result;
    struct spool_visitor visitor = {knows_folder, load_folder, note_problem, &walk};
    result = spool_walk(root, &visitor, error);
    if (result < 0 && !walk.store_failed) {
        note_problem(&walk, error->text);
        result = 0;
    } else if (result == 0 && known_folders_has_unmet(walk.known)) {
        /* A folder that only moved must be written down first. */
        result = store_flush(load->writer, error);
        if (result == 0)
            result = known_folders_forget_unmet(walk.known, load->store, error);
    }
    known_folders_free(walk.known);
    return result;
}
