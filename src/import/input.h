/* One file of a history, plain or compressed with gzip, and where its jobs go. */
#pragma once

#include "base/line_reader.h"
#include "import/problems.h"
#include "model/job_sink.h"

enum {
    LONGEST_INPUT_LINE = SMALLER_TO_FUZZ(1024 * 1024, 2048),
    MOST_TITLE_LINES = 50,
};

struct input {
    struct byte_source source;
    struct problems problems; /* its path names the input in messages */
    const struct job_sink *sink;
    const char *header;  /* the names of its columns, with commas; or NULL */
    const char *path;    /* of a regular file; else NULL */
    int64_t modified_ms; /* of that file */
    bool is_in_folder;   /* nobody named it, so it may be no history at all */
    bool has_sink_failed;
    struct line_reader lines;
};

/* Delivers the jobs in input->lines. Returns 0, or a negative errno if the rest is refused. */
typedef int input_reader(struct input *input, struct error *error);

/* Reads input->source. Returns the number of problems, or a negative errno. */
int input_read(struct input *input, input_reader *read, struct error *error);

/* The same for the file at input->problems.path, where "-" is standard input. */
int input_read_file(struct input *input, input_reader *read, struct error *error);

/* As line_reader_next(), but a line that is too long is named and passed over. */
int input_next_line(struct input *input, struct span *line, struct error *error);

/* Puts a negative errno from the line reader into words, and returns it. */
int input_failed(const struct input *input, int code, struct error *error);
