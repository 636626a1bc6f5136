/* jobmon watch */
#include "cli/message.h"
#include "cli/monitor_options.h"

static int watch(const struct invocation *invocation)
{
    struct tags tags;
    struct monitor_request request;
    struct error error;
    if (monitor_request_from_options(invocation, &tags, &request) != 0)
        return EXIT_USAGE;
    monitor_become(&request, &stderr_warnings, &error);
    return say_failure(&error);
}

const struct command watch_command = {
    .name = "watch",
    .summary = "Monitor a job in the foreground",
    .description =
        "Runs the monitor of 'jobmon start' in the foreground, for a supervisor. It ends with the "
        "watched process, at 'jobmon stop', or at TERM, INT or HUP. After three failed polls in a "
        "row it says why and exits with 1.\n"
        "After 'jobmon watch &', a bare 'wait' needs a 'jobmon stop' first.",
    .example = "jobmon watch --cgroup /system.slice/backup.service --pid 0 --name backup",
    .options = {monitor_options, lifetime_options},
    .settings = MONITOR_SETTINGS,
    .serves_a_job = true,
    .run = watch,
};
