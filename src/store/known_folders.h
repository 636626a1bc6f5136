/* The folders that earlier loads read under one path, so that unchanged ones need not be opened. */
#pragma once

#include "store/store.h"

struct known_folders;

/* `root` is absolute, and has no links in it. */
int known_folders_read(struct known_folders **known, struct store *store, const char *root,
                       struct error *error);
/* Takes NULL too. */
void known_folders_free(struct known_folders *known);

/* Notes that the folder is still there. True if it was loaded finished, with this fingerprint. */
bool known_folders_meet(struct known_folders *known, const char *path, uint64_t fingerprint);

bool known_folders_has_unmet(const struct known_folders *known);
/* After a whole walk: forgets where those were. Their jobs stay. */
int known_folders_forget_unmet(struct known_folders *known, struct store *store,
                               struct error *error);
