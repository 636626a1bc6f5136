/* The monitor's end of the socket to the command that started it. launch.h has the other end. */
#pragma once

#include "monitor/launch.h"

/* None of these waits, and none minds if the command is gone. */
void link_send_warning(int fd, const char *message);
/* `text` is the job folder, or with a negative `result` the error. */
void link_send_started(int fd, int result, const char *text);
void link_send_summary(int fd, const struct job *job, const char *dir);

/* False at the end of the link. */
bool link_receive_outcome(int fd, struct command_outcome *outcome);
