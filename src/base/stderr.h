/* Writing to a stderr that may be a pipe which nobody reads, or a file on a file system that hangs.
 */
#pragma once

/*
 * Waits half a second at most, and not at all once that has happened. A child does the writing, so
 * the text still arrives if it is read later.
 */
void stderr_write_bounded(const char *text);
