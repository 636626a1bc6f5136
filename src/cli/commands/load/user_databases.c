/*
 * A user owns their file, since only that keeps others out on every file system. So they can
 * change it. The loader adds to a file only if it is just as the loader left it. In every other
 * case, and after any failure, a new file takes its place.
 */
#include "cli/commands/load/user_databases.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/user.h"
#include "cli/commands/load/user_folder.h"
#include "cli/message.h"
#include "store/user_changes.h"
#include "store/user_copy.h"

struct user_file {
    char path[PATH_MAX];
    char journal[PATH_MAX];
    char draft[PATH_MAX];
};

/* A name from an export can be any text. It must not lead elsewhere, or to another's journal. */
static bool is_fit_for_a_path(const char *name)
{
    const char *dash = strrchr(name, '-');
    bool is_sqlites =
        dash && (!strcmp(dash, "-journal") || !strcmp(dash, "-wal") || !strcmp(dash, "-shm"));
    return name[0] != '.' && !strchr(name, '/') && !is_sqlites;
}

static bool name_files(struct user_file *file, const char *template, const char *user)
{
    if (!is_fit_for_a_path(user) ||
        !text_expand(file->path, sizeof file->path, template, "u", (const char *[]){user}))
        return false;
    int folder_length = (int)(strrchr(file->path, '/') - file->path);
    return TEXT_FORMAT(file->journal, "%s-journal", file->path) &&
           TEXT_FORMAT(file->draft, "%.*s/.jobmon-draft", folder_length, file->path);
}

/* A file's owner can set its other times, but not its ctime. UNKNOWN if there is no file. */
static int64_t stamp_of(const char *path, struct stat *status)
{
    if (lstat(path, status) < 0)
        return UNKNOWN;
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,
                             status->st_mode,         status->st_uid,
                             status->st_ctim.tv_sec,  status->st_ctim.tv_nsec};
    return (int64_t)(hash_bytes(HASH_START, facts, sizeof facts) >> 1);
}

static int add_changes(struct store *store, const char *user, const struct user_file *file)
{
    int result = user_copy_changes(store, user, file->path, NULL);
    AUTO_CLOSE int fd = result < 0 ? -1 : open(file->path, O_RDONLY | O_CLOEXEC);
    return fd < 0 || fsync(fd) < 0 ? -EIO : 0;
}

static int make_anew(struct store *store, const char *user, uid_t owner,
                     const struct user_file *file, struct error *error)
{
    unlink(file->draft);
    AUTO_CLOSE int fd = open(file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(error, errno, "cannot create %s", file->draft);
    int result = user_copy_all(store, user, file->draft, error);
    if (result == 0 && (fchmod(fd, 0400) < 0 || fchown(fd, owner, (gid_t)-1) < 0 || fsync(fd) < 0 ||
                        rename(file->draft, file->path) < 0))
        result = error_system(error, errno, "cannot write %s", file->path);
    unlink(result < 0 ? file->draft : file->journal);
    return result;
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

/* Sets the user's stamp. Returns 1 if there is something new to note about them. */
static int update_file(const struct settings *settings, struct store *store,
                       struct user_state *user, struct error *error)
{
    struct user_file file;
    struct stat status = {0};
    uid_t owner;
    if (!name_files(&file, settings->user_databases, user->name))
        return user->has_changes;
    bool is_as_left = is_known(user->stamp) && stamp_of(file.path, &status) == user->stamp &&
                      access(file.journal, F_OK) < 0;
    if (is_as_left && !user->has_changes)
        return 0;
    /* Histories name people who have left. If the account appears, it gets all its rows. */
    if (!user_id(user->name, &owner)) {
        user->stamp = UNKNOWN;
        return user->has_changes;
    }
    int result = user_folder_make(file.path, error);
    if (result < 0)
        return result;
    if (lstat(file.path, &status) == 0 && is_same_file(settings->database, &status))
        return error_set(error, EEXIST, "%s is the site's own database", file.path);
    if (!is_as_left || status.st_uid != owner || add_changes(store, user->name, &file) < 0)
        result = make_anew(store, user->name, owner, &file, error);
    user->stamp = stamp_of(file.path, &status);
    return result < 0 ? result : 1;
}

int user_databases_update(const struct settings *settings, struct store *store,
                          const struct warner *warner)
{
    if (!settings->user_databases || geteuid() != 0)
        return 0;
    struct error error;
    struct user_state user = {0};
    int problems = 0;
    AUTO_CLOSE int lock = user_folder_lock(settings->user_databases, &error);
    int result = lock < 0 ? lock : user_changes_take(store, &error);
    while (result >= 0 && (result = user_changes_next(store, &user, &error)) > 0) {
        int is_news = update_file(settings, store, &user, &error);
        if (is_news > 0)
            result = user_changes_done(store, &user, &error);
        if (is_news < 0) {
            warner_say(warner, "the database of %s is not up to date: %s", user.name, error.text);
            problems++;
        }
    }
    if (result < 0)
        warner_say(warner, "the users' databases are not up to date: %s", error.text);
    return problems + (result < 0);
}

bool user_databases_take_over_load(const struct invocation *invocation, int *status)
{
    const struct settings *settings = &invocation->settings;
    char own[PATH_MAX];
    if (settings_database_to_read(settings, own) != own ||
        (settings->database && file_check_can_create_in(settings->database, NULL) == 0))
        return false;
    *status = invocation->operand_count ? EXIT_FAILURE : EXIT_SUCCESS;
    if (invocation->operand_count)
        say("only the site can load into %s; give --database a file of your own", own);
    else if (!option_given(invocation, "quiet"))
        say("nothing to do: the site loads your jobs into %s", own);
    char earlier[PATH_MAX];
    if (!option_given(invocation, "quiet") && settings_default_database(earlier) &&
        access(earlier, F_OK) == 0)
        say("for the jobs that you loaded yourself, give --database %s", earlier);
    return true;
}
