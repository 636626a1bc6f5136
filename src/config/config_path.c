/* Paths in settings. They are made absolute here, because the monitor changes directory. */
#include "config/config_path.h"

#include <string.h>

#include "base/user.h"
#include "config/config_line.h"

struct path_builder {
    char text[PATH_MAX];
    size_t length;
    bool is_template;
};

bool config_path_xdg(char path[PATH_MAX], const char *variable)
{
    static const struct {
        const char *variable, *below_home;
    } places[] = {{"XDG_CONFIG_HOME", ".config"}, {"XDG_STATE_HOME", ".local/state"}};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        if (strcmp(variable, places[i].variable) != 0)
            continue;
        /* The XDG specification says to ignore a relative path. */
        const char *value = getenv(variable);
        if (value && value[0] == '/')
            return text_copy(path, PATH_MAX, value);
        return user_home(path, PATH_MAX) &&
               text_append(path, PATH_MAX, "/%s", places[i].below_home);
    }
    return false;
}

/* Counts on past the end, so that one check finds a path that is too long. */
static void put(struct path_builder *path, char byte)
{
    if (path->length < sizeof path->text - 1)
        path->text[path->length] = byte;
    path->length++;
}

static void put_inserted(struct path_builder *path, const char *text)
{
    for (; *text; text++) {
        if (*text == '%' && path->is_template)
            put(path, '%');
        put(path, *text);
    }
}

/* Takes $NAME or ${NAME} off `*text`. */
static int put_variable(struct path_builder *path, const char **text, struct error *error)
{
    char name[128];
    char folder[PATH_MAX];
    bool braced = (*text)[1] == '{';
    const char *start = *text + 1 + braced;
    size_t length = strspn(start, LETTERS_AND_DIGITS "_");
    if (!length || (braced && start[length] != '}') ||
        !span_copy(name, sizeof name, (struct span){start, length}))
        return error_set(error, EINVAL, "write $NAME or ${NAME}, or single quotes to keep a $");
    const char *value = config_path_xdg(folder, name) ? folder : getenv(name);
    if (!value || !value[0])
        return error_set(error, EINVAL, "the variable %s is not set", name);
    put_inserted(path, value);
    *text = start + length + braced;
    return 0;
}

static int expand(struct path_builder *path, const char *text, const struct path_rules *rules,
                  struct error *error)
{
    if (text[0] == '~' && rules->expands_home) {
        char home[PATH_MAX];
        if (text[1] && text[1] != '/')
            return error_set(error, EINVAL, "~USER is not expanded; write the whole path");
        if (!user_home(home, sizeof home))
            return error_set(error, ENOENT, "no home folder is known for ~");
        put_inserted(path, home);
        text++;
    }
    while (*text) {
        if (*text != '$' || !rules->expands_variables)
            put(path, *text++);
        else if (put_variable(path, &text, error) < 0)
            return -EINVAL;
    }
    return 0;
}

static int put_start_folder(struct path_builder *path, const char *beside, struct error *error)
{
    char folder[PATH_MAX];
    if (!beside || beside[0] != '/') {
        if (!getcwd(folder, sizeof folder))
            return error_system(error, errno, "cannot find the current directory");
        put_inserted(path, folder);
        if (folder[1])
            put(path, '/');
    }
    const char *slash = beside ? strrchr(beside, '/') : NULL;
    if (slash) {
        span_copy(folder, sizeof folder, (struct span){beside, (size_t)(slash + 1 - beside)});
        put_inserted(path, folder);
    }
    return 0;
}

int config_path_resolve(char path[PATH_MAX], const char *text, const struct path_rules *rules,
                        struct error *error)
{
    struct path_builder expanded = {.is_template = rules->is_template};
    struct path_builder folder = {.is_template = rules->is_template};
    int result = expand(&expanded, text, rules, error);
    struct span rest = span_of(expanded.text);
    if (result == 0 && expanded.text[0] != '/' && !rules->may_stay_relative) {
        result = put_start_folder(&folder, rules->beside, error);
        span_skip_prefix(&rest, "./");
    }
    if (result < 0)
        return result;
    if (folder.length + expanded.length >= PATH_MAX)
        return error_set(error, ENAMETOOLONG, "the path is longer than %d bytes", PATH_MAX - 1);
    text_format(path, PATH_MAX, "%s%s", folder.text, rest.start);
    return 0;
}
