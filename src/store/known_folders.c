/* One query up front, since on NFS a query for each folder would cost a lock each. */
#include "store/known_folders.h"

#include <limits.h>

#include "base/array.h"
#include "store/connection.h"

struct known_folder {
    uint64_t path_hash;
    int64_t fingerprint;
    int64_t record_id;
    bool was_met;
};

struct known_folders {
    struct known_folder *folders; /* sorted by path_hash */
    size_t count, capacity;
};

static uint64_t hash_path(const char *path)
{
    return hash_bytes(HASH_START, path, strlen(path));
}

static int compare_folders(const void *left, const void *right)
{
    const struct known_folder *a = left;
    const struct known_folder *b = right;
    return (a->path_hash > b->path_hash) - (a->path_hash < b->path_hash);
}

static int read_all(struct known_folders *known, struct store *store, const char *root,
                    struct error *error)
{
    /* Paths below the root sort from "ROOT/" up to "ROOT0", since 0 follows the slash. */
    char low[PATH_MAX + 1];
    char high[PATH_MAX + 1];
    TEXT_FORMAT(low, "%s/", strcmp(root, "/") == 0 ? "" : root);
    TEXT_FORMAT(high, "%.*s0", (int)strlen(low) - 1, low);
    AUTO_RESET sqlite3_stmt *statement = NULL;
    int result = sql_start(store, &statement, error,
                           "SELECT folder, fingerprint, id FROM records"
                           " WHERE folder >= ? AND folder < ?",
                           "tt", low, high);
    while (result >= 0 && (result = sql_step(store, statement, error)) > 0) {
        const char *path = (const char *)sqlite3_column_text(statement, 0);
        if (!path || ARRAY_RESERVE(known->folders, known->capacity, known->count + 1) < 0)
            return error_no_memory(error);
        known->folders[known->count++] = (struct known_folder){
            hash_path(path), sql_integer(statement, 1), sqlite3_column_int64(statement, 2), false};
    }
    if (known->count)
        qsort(known->folders, known->count, sizeof *known->folders, compare_folders);
    return result;
}

int known_folders_read(struct known_folders **known, struct store *store, const char *root,
                       struct error *error)
{
    *known = calloc(1, sizeof **known);
    int result = *known ? read_all(*known, store, root, error) : error_no_memory(error);
    if (result < 0) {
        known_folders_free(*known);
        *known = NULL;
    }
    return result;
}

void known_folders_free(struct known_folders *known)
{
    if (known)
        free(known->folders);
    free(known);
}

bool known_folders_meet(struct known_folders *known, const char *path, uint64_t fingerprint)
{
    struct known_folder key = {.path_hash = hash_path(path)};
    struct known_folder *folder =
        known->count ? bsearch(&key, known->folders, known->count, sizeof key, compare_folders)
                     : NULL;
    if (!folder)
        return false;
    /* One path can have held several jobs, one after another. */
    while (folder > known->folders && folder[-1].path_hash == key.path_hash)
        folder--;
    bool is_unchanged = false;
    for (; folder < known->folders + known->count && folder->path_hash == key.path_hash; folder++) {
        folder->was_met = true;
        is_unchanged |= folder->fingerprint == (int64_t)fingerprint;
    }
    return is_unchanged;
}

bool known_folders_has_unmet(const struct known_folders *known)
{
    for (size_t i = 0; i < known->count; i++) {
        if (!known->folders[i].was_met)
            return true;
    }
    return false;
}

static int forget(const struct known_folders *known, struct store *store, struct error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < known->count; i++) {
        const struct known_folder *folder = &known->folders[i];
        /* If the fingerprint differs by now, the folder has turned up somewhere else. */
        if (!folder->was_met)
            result = sql_run(store, NULL, error,
                             "UPDATE records SET folder = NULL, fingerprint = NULL"
                             " WHERE id = ? AND fingerprint IS ?",
                             "ii", folder->record_id, folder->fingerprint);
    }
    return result;
}

int known_folders_forget_unmet(struct known_folders *known, struct store *store,
                               struct error *error)
{
    int result = sql_begin_writing(store, error);
    return result < 0 ? result : sql_end(store, forget(known, store, error), error);
}
