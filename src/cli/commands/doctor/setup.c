/* `doctor` on the set-up: the settings, the spool, the database and the installation. */
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/self.h"
#include "base/user.h"
#include "build_config.h"
#include "cgroup/create.h"
#include "cli/commands/doctor/doctor.h"
#include "cli/commands/load/user_folder.h"
#include "store/store.h"

static void show_settings(struct sheet *sheet, const struct settings *settings)
{
    sheet_heading(sheet, "Settings");
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        struct label room;
        const char *value = settings_value(settings, i, &room);
        sheet_text(sheet, (struct fact_key){"settings", NULL, setting_key(i)->key}, value);
        sheet_line(sheet, setting_key(i)->key, "%s", value ? value : "-");
    }
}

static void show_status(struct sheet *sheet, const char *subject, const char *path, bool is_usable,
                        const char *status)
{
    sheet_text(sheet, (struct fact_key){subject, NULL, "path"}, path);
    sheet_text(sheet, (struct fact_key){subject, NULL, "status"}, is_usable ? "ok" : "unusable");
    sheet_text(sheet, (struct fact_key){subject, NULL, "detail"}, status);
    sheet_line(sheet, subject, "%s: %s", path ? path : "-", status);
}

static void check_spool(struct sheet *sheet, const char *template)
{
    char user[LOGIN_NAME_MAX], path[PATH_MAX] = "";
    struct error error;
    user_name(geteuid(), user, sizeof user);
    int result;
    if (!template)
        result = error_set(&error, ENOENT, "there is no home folder to keep it in");
    else if (!text_expand(path, sizeof path, template, "u", (const char *[]){user}))
        result = error_system(&error, ENAMETOOLONG, "cannot use it");
    else
        result = file_check_can_create_in(path, &error);

    const char *good = access(path, F_OK) == 0 ? "can be written" : "the first job will make it";
    show_status(sheet, "spool", template ? path : NULL, result == 0, result ? error.text : good);
    if (result < 0)
        sheet_problem(sheet, "set spool_dir to a folder that you can write, or give start a --dir",
                      "Jobs cannot be recorded in the spool: %s.", error.text);
}

/* Describes the database in `status`, on success too. */
static int describe_database(const char *path, bool is_copy, struct error *status)
{
    if (!path)
        return error_set(status, ENOENT, "there is no home folder to keep it in");
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    TEXT_FORMAT(folder, "%.*s", slash ? (int)(slash - path + 1) : 1, slash ? path : ".");

    struct store *store = NULL;
    int64_t count = 0;
    int result = store_open(&store, path, STORE_READ, status);
    if (result == -ENOENT && is_copy) {
        error_format(status, "the site's loader will make it once you have run a job");
        return 0;
    }
    if (result == -ENOENT) {
        error_format(status, "the first `jobmon load` will make it");
        return file_check_can_create_in(folder, status);
    }
    if (result >= 0)
        result = store_count_jobs(store, NULL, &count, status);
    store_close(store);
    if (result < 0)
        return result;
    /* A site's users may only read it, which is no problem. */
    bool can_write =
        faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 && !file_check_can_create_in(folder, NULL);
    error_format(status, "%jd job%s; %s", (intmax_t)count, count == 1 ? "" : "s",
                 can_write ? "can be read and loaded" : "can be read, but not loaded by you");
    return 0;
}

static void check_database(struct sheet *sheet, const struct settings *settings)
{
    struct error status;
    char own[PATH_MAX];
    const char *path = settings_database_to_read(settings, own);
    int result = describe_database(path, path == own, &status);
    show_status(sheet, "database", path, result == 0, status.text);
    if (result < 0)
        sheet_problem(sheet,
                      "set database to a jobmon database that you can read, or to a new "
                      "file in a folder that you can write",
                      "The database cannot be used: %s.", status.text);
    if (settings->user_databases && geteuid() == 0 &&
        user_folder_check(settings->user_databases, &status) < 0)
        sheet_problem(sheet, "set user_databases to a place that only root can change",
                      "The users' databases cannot be kept: %s.", status.text);
}

static void check_monitor(struct sheet *sheet)
{
    char path[PATH_MAX];
    bool is_found = self_monitor_executable(path, sizeof path) && access(path, X_OK) == 0;
    show_status(sheet, "monitor", is_found ? path : NULL, is_found,
                is_found ? "can be run" : "not found");
    if (!is_found)
        sheet_problem(sheet, "install jobmon again, or copy its whole prefix and not only bin",
                      "The polling program jobmon-monitor is missing, so each monitor takes "
                      "several times the memory.");
}

static void check_library(struct sheet *sheet, const struct settings *settings)
{
    char list[512];
    struct error error;
    bool is_usable = cgroup_library_controllers(list, sizeof list, &error) >= 0;
    sheet_text(sheet, (struct fact_key){"libcgroup", NULL, "controllers"}, is_usable ? list : NULL);
    sheet_text(sheet, (struct fact_key){"libcgroup", NULL, "detail"},
               is_usable ? NULL : error.text);
    if (is_usable)
        sheet_line(sheet, "libcgroup", "has the controllers %s", list);
    else
        sheet_line(sheet, "libcgroup", "%s; `run` cannot make cgroups or set limits", error.text);

    if (!settings->cgroup_parent)
        return;
    if (!is_usable)
        sheet_problem(sheet, "use a build with libcgroup (-Dlibcgroup=enabled), or unset it",
                      "cgroup_parent has no effect: %s.", error.text);
    else if (!cgroup_can_make_under(settings->cgroup_parent, settings->cgroup_root))
        sheet_problem(sheet,
                      "name a cgroup that is delegated to you, as Delegate=yes in a systemd "
                      "unit makes one",
                      "cgroup_parent %s does not exist, or you may not write to it.",
                      settings->cgroup_parent);
}

void doctor_check_setup(struct sheet *sheet, const struct settings *settings)
{
    show_settings(sheet, settings);
    sheet_heading(sheet, "Set-up");
    sheet_text(sheet, (struct fact_key){.name = "version"}, JOBMON_VERSION);
    sheet_line(sheet, "version", "%s", JOBMON_VERSION);
    check_spool(sheet, settings->spool_dir);
    check_database(sheet, settings);
    check_monitor(sheet);
    check_library(sheet, settings);
}
