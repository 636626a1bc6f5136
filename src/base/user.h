/* Names of users. A look-up may ask a directory server, so never make a job wait for one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/*
 * The login name. Where no look-up knows it: $USER for the caller's own uid, else the number.
 * Returns a negative errno as well if the look-up failed, so that a later one may do better.
 */
int user_name(uid_t uid, char *name, size_t size);

/* The uid to which user_name() gives this name. False if there is none. */
bool user_id(const char *name, uid_t *uid);

/* The caller's home: $HOME, else the account's. */
bool user_home(char *path, size_t size);

/* Takes the account's home as known, so that it is not looked up. "" says that there is none. */
void user_assume_home(const char *path);
