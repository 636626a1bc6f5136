/* The calls to libcgroup, which is optional. */
#include "cgroup/create_library.h"

#include "base/text.h"
#include "build_config.h"
#include "cgroup/create.h"

#if HAVE_LIBCGROUP
#include <libcgroup.h>

#define AUTO_GROUP __attribute__((cleanup(cgroup_free)))

/* Its default is to log to stdout, which is the command's. */
static void discard_message(void *context, int level, const char *format, va_list arguments)
{
    (void)context, (void)level, (void)format, (void)arguments;
}

static int check(int code, struct error *error)
{
    if (code == 0)
        return 0;
    if (code == ECGOTHER && cgroup_get_last_errno() != 0)
        return error_system(error, cgroup_get_last_errno(), "libcgroup");
    return error_set(error, EIO, "libcgroup: %s", cgroup_strerror(code));
}

static struct cgroup *describe(const struct library_group *group)
{
    struct cgroup *handle = cgroup_new_cgroup(group->path);
    for (size_t i = 0; handle && i < group->controller_count; i++) {
        if (!cgroup_add_controller(handle, group->controllers[i]))
            cgroup_free(&handle);
    }
    return handle;
}

int library_start(struct error *error)
{
    cgroup_set_logger(discard_message, CGROUP_LOG_ERROR, NULL);
    return check(cgroup_init(), error);
}

int library_create(const struct library_group *group, struct error *error)
{
    AUTO_GROUP struct cgroup *handle = describe(group);
    return handle ? check(cgroup_create_cgroup(handle, 1), error) : error_no_memory(error);
}

int library_set(const char *path, const char *controller, const char *file, const char *value,
                struct error *error)
{
    AUTO_GROUP struct cgroup *handle = cgroup_new_cgroup(path);
    struct cgroup_controller *values = handle ? cgroup_add_controller(handle, controller) : NULL;
    if (!values)
        return error_no_memory(error);
    int code = cgroup_set_value_string(values, file, value);
    return check(code ? code : cgroup_modify_cgroup(handle), error);
}

int library_attach(const struct library_group *group, pid_t pid, struct error *error)
{
    AUTO_GROUP struct cgroup *handle = describe(group);
    return handle ? check(cgroup_attach_task_pid(handle, pid), error) : error_no_memory(error);
}

int library_delete(const struct library_group *group, struct error *error)
{
    AUTO_GROUP struct cgroup *handle = describe(group);
    int flags = CGFLAG_DELETE_IGNORE_MIGRATION | CGFLAG_DELETE_RECURSIVE;
    return handle ? check(cgroup_delete_cgroup_ext(handle, flags), error) : error_no_memory(error);
}

int cgroup_library_controllers(char *list, size_t size, struct error *error)
{
    void *iterator = NULL;
    struct controller_data controller;
    list[0] = '\0';
    cgroup_set_logger(discard_message, CGROUP_LOG_ERROR, NULL);
    int code = cgroup_get_all_controller_begin(&iterator, &controller);
    for (; code == 0; code = cgroup_get_all_controller_next(&iterator, &controller)) {
        if (controller.enabled)
            text_append(list, size, "%s%s", list[0] ? " " : "", controller.name);
    }
    int result = check(code == ECGEOF ? 0 : code, error);
    if (iterator)
        cgroup_get_all_controller_end(&iterator);
    return result;
}

#else

int library_start(struct error *error)
{
    return error_set(error, ENOTSUP, "this build of jobmon lacks libcgroup");
}

int library_create(const struct library_group *group, struct error *error)
{
    (void)group;
    return library_start(error);
}

int library_set(const char *path, const char *controller, const char *file, const char *value,
                struct error *error)
{
    (void)path, (void)controller, (void)file, (void)value;
    return library_start(error);
}

int library_attach(const struct library_group *group, pid_t pid, struct error *error)
{
    (void)group, (void)pid;
    return library_start(error);
}

int library_delete(const struct library_group *group, struct error *error)
{
    (void)group;
    return library_start(error);
}

int cgroup_library_controllers(char *list, size_t size, struct error *error)
{
    text_copy(list, size, "");
    return library_start(error);
}

#endif
