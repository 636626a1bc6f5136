/* Lines of text as people save it. */
#include "base/line_reader.h"

#include <string.h>

#include "base/error.h"

enum {
    BLOCK_BYTES = SMALLER_TO_FUZZ(64 * 1024, 64),
    DECODED_BLOCK_BYTES = BLOCK_BYTES / 2 * 3,
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* Reads until `raw` is full or the input ends. */
static int read_block(struct line_reader *reader)
{
    struct byte_source *source = &reader->source;
    while (reader->raw_length < BLOCK_BYTES && !reader->at_end) {
        unsigned char *target = reader->raw + reader->raw_length;
        size_t room = BLOCK_BYTES - reader->raw_length;
        ssize_t got = (ssize_t)MIN(room, source->memory.length);
        if (source->fd >= 0) {
            got = read(source->fd, target, room);
        } else if (got > 0) {
            memcpy(target, source->memory.start, (size_t)got);
            source->memory.start += got;
            source->memory.length -= (size_t)got;
        }
        if (got < 0 && errno != EINTR)
            return error_result(errno);
        reader->at_end = got == 0;
        reader->raw_length += (size_t)MAX(got, 0);
    }
    return 0;
}

static void put_utf8(struct line_reader *reader, uint32_t code_point)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    reader->text[reader->end++] = (char)(leads[following] | code_point >> 6 * following);
    while (following-- > 0)
        reader->text[reader->end++] = (char)(0x80 | (code_point >> 6 * following & 0x3f));
}

static uint32_t utf16_unit(const struct line_reader *reader, size_t at)
{
    bool big_endian = reader->encoding == ENCODING_UTF16_BE;
    return (uint32_t)reader->raw[at + !big_endian] << 8 | reader->raw[at + big_endian];
}

/* A surrogate pair that the block's end divides is kept for the next block. */
static void decode_utf16(struct line_reader *reader)
{
    size_t at = 0;
    for (; at + 2 <= reader->raw_length; at += 2) {
        uint32_t unit = utf16_unit(reader, at);
        bool leads = (unit & 0xfc00) == 0xd800;
        bool has_next = at + 4 <= reader->raw_length;
        if (leads && !has_next && !reader->at_end)
            break;
        if (leads && has_next && (utf16_unit(reader, at + 2) & 0xfc00) == 0xdc00) {
            at += 2;
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (utf16_unit(reader, at) & 0x3ff));
        } else if ((unit & 0xf800) == 0xd800) {
            unit = REPLACEMENT_CHARACTER;
        }
        put_utf8(reader, unit);
    }
    reader->raw_length -= at;
    memmove(reader->raw, reader->raw + at, reader->raw_length);
}

static void decode_block(struct line_reader *reader)
{
    if (reader->encoding != ENCODING_BYTES) {
        decode_utf16(reader);
        return;
    }
    memcpy(reader->text + reader->end, reader->raw, reader->raw_length);
    reader->end += reader->raw_length;
    reader->raw_length = 0;
}

/* Without a BOM, UTF-16 shows by the zero in each of its first two characters. */
static enum text_encoding guess_encoding(const unsigned char *bytes, size_t length)
{
    if (length >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return ENCODING_UTF16_LE;
    if (length >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return ENCODING_UTF16_BE;
    if (length >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return ENCODING_UTF16_LE;
    if (length >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return ENCODING_UTF16_BE;
    return ENCODING_BYTES;
}

int line_reader_open(struct line_reader *reader, struct byte_source source, size_t longest_line)
{
    *reader = (struct line_reader){.source = source, .longest_line = longest_line};
    reader->text = malloc(longest_line + DECODED_BLOCK_BYTES);
    reader->raw = malloc(BLOCK_BYTES);
    int result = reader->text && reader->raw ? read_block(reader) : -ENOMEM;
    if (result < 0)
        return result;
    reader->encoding = guess_encoding(reader->raw, reader->raw_length);
    decode_block(reader);
    bool only_returns =
        !memchr(reader->text, '\n', reader->end) && memchr(reader->text, '\r', reader->end);
    reader->line_end = only_returns ? '\r' : '\n';
    return 0;
}

static int refill(struct line_reader *reader)
{
    reader->end -= reader->start;
    memmove(reader->text, reader->text + reader->start, reader->end);
    reader->start = 0;
    int result = read_block(reader);
    if (result == 0)
        decode_block(reader);
    return result;
}

int line_reader_next(struct line_reader *reader, struct span *line)
{
    for (;;) {
        const char *start = reader->text + reader->start;
        size_t unread = reader->end - reader->start;
        const char *ending = memchr(start, reader->line_end, unread);
        size_t length = ending ? (size_t)(ending - start) : unread;
        if (!ending && !reader->at_end && length <= reader->longest_line) {
            int result = refill(reader);
            if (result < 0)
                return result;
            continue;
        }
        if (!unread)
            return 0;
        bool was_skipping = reader->skipping;
        reader->start += length + (ending != NULL);
        reader->skipping = !ending;
        if (was_skipping)
            continue;
        reader->line_number++;
        if (length > reader->longest_line)
            return -E2BIG;
        while (length && start[length - 1] == '\r')
            length--;
        *line = (struct span){start, length};
        /* Files that were joined have a BOM in the middle too. */
        if (length && start[0] == '\xef')
            span_skip_prefix(line, "\xef\xbb\xbf");
        return 1;
    }
}

void line_reader_free(struct line_reader *reader)
{
    free(reader->text);
    free(reader->raw);
    reader->text = NULL;
    reader->raw = NULL;
}
