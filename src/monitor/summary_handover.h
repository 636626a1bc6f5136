/* The polling program has no analysis. For a summary, it becomes `jobmon` once its work is done. */
#pragma once

/* The argv[0] of that `jobmon`. The job folder and the monitor's source_id follow. */
#define SUMMARY_PROCESS_NAME "jobmon-summary"

/* Each is -1 if no summary is wanted. Descriptors take none of the monitor's memory. */
struct summary_handover {
    int program_fd; /* `jobmon` itself */
    int order_fd;   /* what `start` left for it, which becomes its stdin */
};

/* Returns only if no summary is wanted, or the exec fails. */
void summary_hand_over(const struct summary_handover *handover, char *dir, char *source_id);
