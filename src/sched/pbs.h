/* How PBS and Torque name a job, in its variables and in their logs alike. */
#pragma once

#include "model/job.h"

/* Sets the id, the server and the array's index from 12[3].server. */
void pbs_take_id(struct job *job, struct span id);

/* Torque names an array's tasks NAME-INDEX. This drops the index, so that they group by name. */
void torque_drop_index(struct job *job);
