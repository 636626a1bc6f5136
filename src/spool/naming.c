/* Where job folders lie in the spool. */
#include "spool/naming.h"

#include <inttypes.h>
#include <string.h>

#include "base/user.h"
#include "spool/reader.h"

#define PROCESS_HASH_MASK UINT64_C(0xffffffffffff)

enum {
    PROCESS_HASH_DIGITS = 12,
    NAME_PART_MAX_BYTES = 80,
};

int spool_own_dir(const char *spool_dir, char path[PATH_MAX], struct error *error)
{
    char user[JOB_TEXT_SIZE] = "";
    if (!spool_dir)
        return error_set(error, ENOENT, "there is no home folder for the spool; set spool_dir");
    if (strstr(spool_dir, "%u"))
        user_name(geteuid(), user, sizeof user);
    if (!text_expand(path, PATH_MAX, spool_dir, "u", (const char *const[]){user}))
        return error_set(error, ENAMETOOLONG, "spool_dir is too long");
    return 0;
}

int spool_search_root(const char *spool_dir, char *path, size_t size, struct error *error)
{
    char root[PATH_MAX];
    const char *user = spool_dir && geteuid() == 0 ? strstr(spool_dir, "%u") : NULL;
    const char *slash = user ? memrchr(spool_dir, '/', (size_t)(user - spool_dir)) : NULL;
    if (slash && slash > spool_dir) {
        span_copy(root, sizeof root, (struct span){spool_dir, (size_t)(slash - spool_dir)});
    } else {
        int result = spool_own_dir(spool_dir, root, error);
        if (result < 0)
            return result;
    }
    return text_copy(path, size, root) ? 0
                                       : error_set(error, ENAMETOOLONG, "spool_dir is too long");
}

/* Appends text that is safe in a file name and in a shell, and a dot. */
static char *put_part(char *at, const char *text)
{
    for (size_t i = 0; text[i] && i < NAME_PART_MAX_BYTES; i++) {
        char c = text[i];
        bool is_plain = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
                        (i > 0 && (c == '-' || c == '.'));
        *at++ = (char)(is_plain ? c : '_');
    }
    return stpcpy(at, text[0] ? "." : "");
}

static void make_prefix(const struct spool_name *name, char prefix[NAME_MAX])
{
    put_part(put_part(prefix, name->scheduler_id), name->host);
}

bool spool_folder_path(const char *spool, const struct spool_name *name, char path[PATH_MAX])
{
    char prefix[NAME_MAX];
    make_prefix(name, prefix);
    return text_format(path, PATH_MAX, "%s/%s%0*" PRIx64, spool, prefix, PROCESS_HASH_DIGITS,
                       name->process_hash & PROCESS_HASH_MASK);
}

bool spool_name_is_generated(const char *entry)
{
    const char *dot = strrchr(entry, '.');
    size_t digits = dot ? strspn(dot + 1, "0123456789abcdef") : 0;
    /* Without a letter it may be somebody's date and time. */
    return digits == PROCESS_HASH_DIGITS && !dot[1 + digits] && strpbrk(dot, "abcdef");
}

bool spool_name_matches(const char *entry, const struct spool_name *name)
{
    char prefix[NAME_MAX];
    struct span rest = span_of(entry);
    make_prefix(name, prefix);
    return span_skip_prefix(&rest, prefix);
}
