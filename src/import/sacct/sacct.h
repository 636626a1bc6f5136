/* Imports the output of Slurm's sacct. Both functions return as `read` in history.h does. */
#pragma once

#include "base/line_reader.h"
#include "model/job_sink.h"

/* "-" is standard input. */
int sacct_read_file(const char *path, const struct job_sink *sink, const struct warner *warner,
                    struct error *error);

/* `name` stands for the input in messages. */
int sacct_read(struct byte_source source, const char *name, const struct job_sink *sink,
               const struct warner *warner, struct error *error);
