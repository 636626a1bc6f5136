/* For user_databases: which of each user's rows have changed since they were copied. */
#pragma once

#include "store/id_list.h"
#include "store/store.h"

struct user_state {
    char name[JOB_TEXT_SIZE];
    int64_t stamp; /* of the user's file as it was left, or UNKNOWN */
    bool has_changes;
};

/*
 * Takes the changes so far, for the calls below. From the first call on, the file itself notes each
 * change, whoever makes it. Only one process at a time may go on from here.
 */
int user_changes_take(struct store *store, struct error *error);

/* Moves on to the next user by name. Start with an empty one. Returns 0 after the last, else 1. */
int user_changes_next(struct store *store, struct user_state *user, struct error *error);

/* Appends the ids, in order, of the user's rows that changed or left, or else of all their rows. */
int user_changes_rows(struct store *store, const char *user, bool only_changed,
                      struct id_list *rows, struct error *error);

/* Keeps the user's stamp, and forgets their changes but for those made since they were taken. */
int user_changes_done(struct store *store, const struct user_state *user, struct error *error);
