/*
 * Lets go of the descriptors that were inherited for the command. When the command closes one, a
 * pipe's reader must see its end, and a flock() must be released.
 */
#pragma once

/* For `run`. It keeps stderr, and keeps regular files if it holds a record lock for the command. */
void descriptors_release(void);

/* For the keeper, which has neither use. */
void descriptors_release_all(void);
