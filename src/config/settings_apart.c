/* A file system or a directory server can hang, and libconfuse exits or crashes without memory. */
#include "config/settings_apart.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "analysis/findings/findings.h"
#include "base/detach.h"
#include "base/user.h"
#include "config/bad_lines.h"

enum {
    /* Long enough for a home folder to be mounted on demand. */
    WAIT_MS = 2000,
    /* Two files, and the variables. */
    MOST_WARNINGS = 2 * (BAD_LINES_NAMED + 1) + SETTING_COUNT,
    /* A path or a command for each setting, the home, and the warnings. Few pages are touched. */
    TEXT_SIZE = (SETTING_COUNT + 1) * 2 * PATH_MAX + MOST_WARNINGS * sizeof(struct error),
};

/* What the child leaves. A text is a pointer into `texts`, or NULL. */
struct loaded {
    const char *config_file;
    int problems;
    const char *home, *values[SETTING_COUNT], *warnings[MOST_WARNINGS];
    size_t warning_count, text_length;
    struct finding_setting *findings; /* NULL if nothing was changed */
    char texts[TEXT_SIZE];
    struct finding_setting finding_room[];
};

static size_t findings_size(void)
{
    return finding_kind_count() * sizeof(struct finding_setting);
}

static const char *keep_text(struct loaded *loaded, const char *text)
{
    char *copy = loaded->texts + loaded->text_length;
    if (!text || !text_copy(copy, TEXT_SIZE - loaded->text_length, text))
        return NULL;
    loaded->text_length += strlen(copy) + 1;
    return copy;
}

static void keep_warning(void *context, const char *message)
{
    struct loaded *loaded = context;
    if (loaded->warning_count < MOST_WARNINGS)
        loaded->warnings[loaded->warning_count++] = keep_text(loaded, message);
}

static void load(void *context)
{
    struct loaded *loaded = context;
    struct settings settings;
    char home[PATH_MAX];
    loaded->home = keep_text(loaded, user_home(home, sizeof home) ? home : "");
    user_assume_home(loaded->home);
    loaded->problems =
        settings_load(&settings, loaded->config_file, &(struct warner){keep_warning, loaded});
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        struct label room;
        loaded->values[setting] = keep_text(loaded, settings_value(&settings, setting, &room));
    }
    if (settings.findings.kinds)
        loaded->findings = memcpy(loaded->finding_room, settings.findings.kinds, findings_size());
    settings_free(&settings);
}

static int take_loaded(struct settings *settings, const struct loaded *loaded,
                       const struct warner *warner)
{
    bool lacks_memory = false;
    *settings = (struct settings){0};
    for (size_t i = 0; i < loaded->warning_count; i++)
        warner_say(warner, "%s", loaded->warnings[i]);
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        if (loaded->values[setting])
            lacks_memory |= settings_restore(settings, setting, loaded->values[setting]) < 0;
    }
    if (loaded->findings && (settings->findings.kinds = malloc(findings_size())))
        memcpy(settings->findings.kinds, loaded->findings, findings_size());
    lacks_memory |= loaded->findings && !settings->findings.kinds;
    return lacks_memory ? -ENOMEM : loaded->problems;
}

static int load_without_files(struct settings *settings, int failure, const struct warner *warner)
{
    char cause[80];
    if (failure == -ETIMEDOUT)
        TEXT_FORMAT(cause, "a file system or the look-up of the user took over %s",
                    format_duration(WAIT_MS).text);
    else
        TEXT_COPY(cause, failure == -ECHILD ? "their reader died, perhaps for lack of memory"
                                            : strerror(-failure));
    warner_say(warner, "not using the config files: %s", cause);
    int problems = settings_load(settings, "/dev/null", warner);
    return problems < 0 ? problems : problems + 1;
}

/* The config file may be /dev/stdin or /dev/fd/N. */
static bool may_be_config(int fd)
{
    return fd != STDOUT_FILENO && fd != STDERR_FILENO && descriptor_is_file(fd);
}

int settings_load_apart(struct settings *settings, const char *config_file,
                        const struct warner *warner)
{
    size_t size = sizeof(struct loaded) + findings_size();
    struct loaded *loaded = shared_memory_new(size);
    int result = -ENOMEM;
    if (loaded) {
        loaded->config_file = config_file;
        result = call_in_child(&(struct child_call){load, loaded, WAIT_MS, may_be_config, true});
    }
    user_assume_home(loaded && loaded->home ? loaded->home : "");
    result = result == 0 ? take_loaded(settings, loaded, warner)
                         : load_without_files(settings, result, warner);
    if (loaded)
        munmap(loaded, size);
    return result;
}
