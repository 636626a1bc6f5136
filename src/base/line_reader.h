/* Lines of text as people save it: UTF-8 or UTF-16, with or without a BOM, ended by LF or CR. */
#pragma once

#include <iconv.h>

#include "base/text.h"

/* A stream, or without `read` the bytes in `memory`. */
struct byte_source {
    struct span memory;
    ssize_t (*read)(void *stream, char *buffer, size_t size); /* 0 at the end; a negative errno */
    void *stream;
};

enum text_encoding {
    ENCODING_BYTES,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
};

struct line_reader {
    int64_t line_number; /* of the latest line, from 1 */

    struct byte_source source;
    size_t longest_line;
    enum text_encoding encoding;
    iconv_t converter; /* open unless the encoding is ENCODING_BYTES */
    char line_end;
    bool at_end, skipping;
    char *text; /* decoded; unread from `start` to `end` */
    size_t start, end;
    char *raw; /* not yet decoded */
    size_t raw_length;
};

/* Returns 0 or a negative errno. In every case the caller calls line_reader_free(). */
int line_reader_open(struct line_reader *reader, struct byte_source source, size_t longest_line);

/*
 * Gives the next line in UTF-8, without its ending, until the next call. Returns 1, 0 at the end,
 * or a negative errno. After -E2BIG, for a line that is too long, reading can go on.
 */
int line_reader_next(struct line_reader *reader, struct span *line);

/* Takes all the text that is decoded, whatever its lines. Returns as line_reader_next() does. */
int line_reader_next_block(struct line_reader *reader, struct span *block);

/* The text that comes next, as far as it is decoded, without taking it. */
static inline struct span line_reader_peek(const struct line_reader *reader)
{
    return (struct span){reader->text + reader->start, reader->end - reader->start};
}

/* Leaves the stream open. */
void line_reader_free(struct line_reader *reader);
