/* The output of sacct --json, from Slurm 21.08 on. */
#pragma once

#include "import/input.h"
#include "import/sacct/window.h"

/* Adds a row for each job and step. Returns 0 or a negative errno. */
int sacct_read_json(struct input *input, struct sacct_window *window, struct error *error);
