/* The table of launchers. */
#include "proc/launchers.h"

#include <string.h>

#include "base/text.h"

static const struct launcher launchers[] = {
    {"srun"},
    {"pbsdsh"},
    {"pbs_tmrsh"},
    {"blaunch"},
    {"jsrun"},
    {"aprun"},
    {"qrsh"},
    {"flux-job"}, /* which `flux run` becomes */
    {"ssh", .only_carries_for = " git git-lfs rsync scp sftp "},
    {"rsh"},
    {"docker"},
    {"podman"},
    {"systemd-run", .local_option = "--scope"},
    /* These can reach other nodes through a scheduler's library, with no child to show for it. */
    {"mpirun", .needs_nodes = true},
    {"mpiexec", .needs_nodes = true},
    {"mpiexec.hydra", .needs_nodes = true},
    {"orterun", .needs_nodes = true},
    {"prterun", .needs_nodes = true},
};

const struct launcher *launcher_named(const char *program, int64_t nodes)
{
    for (size_t i = 0; i < ARRAY_LENGTH(launchers); i++) {
        const struct launcher *row = &launchers[i];
        if (row->program[0] == program[0] && strcmp(row->program, program) == 0)
            return row->needs_nodes && nodes <= 1 ? NULL : row;
    }
    return NULL;
}

bool launcher_only_carries_for(const struct launcher *launcher, const char *parent)
{
    char word[32];
    return launcher->only_carries_for && TEXT_FORMAT(word, " %s ", parent) &&
           strstr(launcher->only_carries_for, word);
}
