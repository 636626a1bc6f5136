/* The names of processes that are not the user's programs. */
#include "proc/role.h"

#include <string.h>

#include "proc/launchers.h"

static const char *const names[PROCESS_ROLE_COUNT] = {
    [PROCESS_HELPER] =
        " " SHELL_NAMES " slurm_script sleep time timeout tee hydra_pmi_proxy orted prted ",
    [PROCESS_DAEMON] = " slurmstepd sge_shepherd condor_starter pbs_demux flux-shell conmon "
                       "catatonit tini docker-init ",
};

enum process_role process_role_of(const char *name)
{
    char word[20] = " ";
    size_t length = strnlen(name, sizeof word - 3);
    memcpy(word + 1, name, length);
    word[length + 1] = ' ';
    for (enum process_role role = PROCESS_HELPER; role < PROCESS_ROLE_COUNT; role++) {
        if (strstr(names[role], word))
            return role;
    }
    return launcher_named(name, INT64_MAX) ? PROCESS_HELPER : PROCESS_PROGRAM;
}
