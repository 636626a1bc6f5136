/* Preloaded, it makes jobmon hang in the function that $HANG_IN names, or at the path that it is.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

static void hang_if_named(const char *name)
{
    const char *wanted = getenv("HANG_IN");
    while (wanted && strncmp(name, wanted, strlen(wanted)) == 0 &&
           strncmp(program_invocation_short_name, "jobmon", strlen("jobmon")) == 0)
        pause();
}

#define WRAP(subject, type, name, parameters, arguments)                             \
    type name parameters                                                             \
    {                                                                                \
        hang_if_named(subject);                                                      \
        return (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))arguments; \
    }

WRAP(path, int, stat64, (const char *path, struct stat64 *status), (path, status))
WRAP(path, int, access, (const char *path, int mode), (path, mode))
WRAP(path, int, mkdir, (const char *path, mode_t mode), (path, mode))
WRAP("getpwuid", struct passwd *, getpwuid, (uid_t uid), (uid))

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
