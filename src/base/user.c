/* Names of users, also in a static build, which cannot load the C library's LDAP modules. */
#include "base/user.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "build_config.h"

enum account_field {
    ACCOUNT_NAME = 0,
    ACCOUNT_ID = 2,
    ACCOUNT_HOME = 5,
};

#ifdef JOBMON_STATIC
#include <poll.h>

enum {
    GETENT_WAIT_MS = 2000
};

/* The system's own getent can load the modules that this executable cannot. */
static ssize_t ask_getent(const char *key, char *line, size_t size)
{
    char *const arguments[] = {"getent", "--", "passwd", (char *)key, NULL};
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    pid_t child;
    bool started = posix_spawn_file_actions_adddup2(&actions, writer, STDOUT_FILENO) == 0 &&
                   posix_spawn(&child, "/usr/bin/getent", &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    if (!started)
        return -1;
    close_fd(&writer);
    struct pollfd answer = {.fd = reader, .events = POLLIN};
    ssize_t length = poll(&answer, 1, GETENT_WAIT_MS) > 0 ? read(reader, line, size) : -1;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return length;
}

static bool look_up_key(const char *key, enum account_field wanted, char *value, size_t size)
{
    char line[4096];
    ssize_t length = ask_getent(key, line, sizeof line);
    struct span rest = {length > 0 ? line : NULL, (size_t)MAX(length, 0)};
    struct span field;
    for (unsigned i = 0; span_split(&rest, ':', &field); i++) {
        if (i == wanted)
            return field.length && span_copy(value, size, field);
    }
    return false;
}

static bool look_up(uid_t uid, enum account_field wanted, char *value, size_t size)
{
    char number[24];
    TEXT_FORMAT(number, "%u", uid);
    return look_up_key(number, wanted, value, size);
}

static bool look_up_id(const char *name, int64_t *id)
{
    char number[24];
    return look_up_key(name, ACCOUNT_ID, number, sizeof number) &&
           parse_count(span_of(number), id) == 0;
}
#else
static bool look_up_id(const char *name, int64_t *id)
{
    const struct passwd *account = getpwnam(name);
    if (account)
        *id = account->pw_uid;
    return account != NULL;
}

static bool look_up(uid_t uid, enum account_field wanted, char *value, size_t size)
{
    const struct passwd *account = getpwuid(uid);
    return account &&
           text_copy(value, size, wanted == ACCOUNT_NAME ? account->pw_name : account->pw_dir);
}
#endif

/* getpwuid() has many codes for "no such user". These mean that the look-up itself failed. */
static bool is_transient(int code)
{
    return code == EIO || code == ENOMEM || code == EMFILE || code == ENFILE;
}

int user_name(uid_t uid, char *name, size_t size)
{
    /* A loader asks about one owner many times in a row. */
    static uid_t last_uid;
    static char last_name[LOGIN_NAME_MAX];
    int result = 0;
    if (!last_name[0] || uid != last_uid) {
        const char *variable = uid == geteuid() ? getenv("USER") : NULL;
        last_uid = uid;
        errno = 0;
        bool is_found = look_up(uid, ACCOUNT_NAME, last_name, sizeof last_name);
        result = !is_found && is_transient(errno) ? -errno : 0;
        if (!is_found && !(variable && variable[0] && TEXT_COPY(last_name, variable)))
            TEXT_FORMAT(last_name, "%u", uid);
    }
    text_copy(name, size, last_name);
    if (result < 0)
        last_name[0] = '\0';
    return result;
}

bool user_id(const char *name, uid_t *uid)
{
    int64_t id;
    if ((!look_up_id(name, &id) && parse_count(span_of(name), &id) < 0) || id >= (uid_t)-1)
        return false;
    /* A directory server may ignore case, and "007" is a number too. */
    char own_name[LOGIN_NAME_MAX];
    *uid = (uid_t)id;
    return user_name(*uid, own_name, sizeof own_name) == 0 && strcmp(own_name, name) == 0;
}

static bool is_home_known;
static char account_home[PATH_MAX];

void user_assume_home(const char *path)
{
    is_home_known = true;
    TEXT_COPY(account_home, path);
}

bool user_home(char *path, size_t size)
{
    const char *variable = getenv("HOME");
    if (variable && variable[0] == '/')
        return text_copy(path, size, variable);
    if (!is_home_known)
        is_home_known = look_up(geteuid(), ACCOUNT_HOME, account_home, sizeof account_home);
    return is_home_known && account_home[0] && text_copy(path, size, account_home);
}
