/* Where job folders lie in the spool. The names let `stop` find its folder without a search. */
#pragma once

#include <limits.h>

#include "model/job.h"

struct spool_name {
    const char *scheduler_id; /* the id that the environment gives, or "" */
    const char *host;
    uint64_t process_hash; /* identity_hash() of the watched process */
};

/* The caller's own spool: the spool_dir template with %u filled in. */
int spool_own_dir(const char *spool_dir, char path[PATH_MAX], struct error *error);

/* SPOOL/[ID.]HOST.HASH, to which a second folder of that name adds ".2". */
bool spool_folder_path(const char *spool, const struct spool_name *name, char path[PATH_MAX]);

/* Whether it ends as such a name does. No monitor puts a subfolder in a folder that is so named. */
bool spool_name_is_generated(const char *entry);

/* Whether an entry of the spool has a name of that form, whatever its hash. */
bool spool_name_matches(const char *entry, const struct spool_name *name);
