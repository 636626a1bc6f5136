/* Lines of text as people save it. */
#include "base/line_reader.h"

#include <string.h>

#include "base/error.h"

enum {
    BLOCK_BYTES = SMALLER_TO_FUZZ(64 * 1024, 64),
    DECODED_BLOCK_BYTES = BLOCK_BYTES / 2 * 3,
};

/* Reads until `raw` is full or the input ends. */
static int read_block(struct line_reader *reader)
{
    struct byte_source *source = &reader->source;
    while (reader->raw_length < BLOCK_BYTES && !reader->at_end) {
        char *target = reader->raw + reader->raw_length;
        size_t room = BLOCK_BYTES - reader->raw_length;
        ssize_t got = (ssize_t)MIN(room, source->memory.length);
        if (source->read) {
            got = source->read(source->stream, target, room);
        } else if (got > 0) {
            memcpy(target, source->memory.start, (size_t)got);
            source->memory.start += got;
            source->memory.length -= (size_t)got;
        }
        if (got < 0)
            return (int)got;
        reader->at_end = got == 0;
        reader->raw_length += (size_t)got;
    }
    return 0;
}

/*
 * glibc loads its UTF-16 converter with dlopen(), which the static build must avoid. UCS-2 is built
 * in (glibc's iconv/gconv_builtin.h), and is UTF-16 without the surrogates.
 */
static int open_converter(struct line_reader *reader, enum text_encoding encoding)
{
    reader->converter = iconv_open("UTF-8", encoding == ENCODING_UTF16_BE ? "UCS-2BE" : "UCS-2LE");
    if ((intptr_t)reader->converter == -1)
        return error_result(errno);
    reader->encoding = encoding;
    return 0;
}

static uint32_t utf16_unit(const struct line_reader *reader, const char *bytes)
{
    bool is_big_endian = reader->encoding == ENCODING_UTF16_BE;
    return (uint32_t)(uint8_t)bytes[!is_big_endian] << 8 | (uint8_t)bytes[is_big_endian];
}

/* Writes a pair as UTF-8, and a lone surrogate as U+FFFD. Returns how many bytes it has read. */
static size_t put_surrogates(const struct line_reader *reader, struct span in, char **out)
{
    uint32_t high = utf16_unit(reader, in.start) - 0xd800;
    uint32_t low = in.length >= 4 ? utf16_unit(reader, in.start + 2) - 0xdc00 : UINT32_MAX;
    if (high > 0x3ff || low > 0x3ff) {
        *out = mempcpy(*out, "\ufffd", strlen("\ufffd"));
        return 2;
    }
    uint32_t c = 0x10000 + (high << 10 | low);
    const uint8_t utf8[] = {0xf0 | c >> 18, 0x80 | (c >> 12 & 63), 0x80 | (c >> 6 & 63),
                            0x80 | (c & 63)};
    *out = mempcpy(*out, utf8, sizeof utf8);
    return 4;
}

/* Half a character at the block's end is kept for the next block. */
static void decode_utf16(struct line_reader *reader)
{
    char *in = reader->raw;
    char *out = reader->text + reader->end;
    const char *out_end = out + DECODED_BLOCK_BYTES;
    size_t *left = &reader->raw_length;
    while (iconv(reader->converter, &in, left, &out, &(size_t){out_end - out}) == (size_t)-1 &&
           errno == EILSEQ && (*left >= 4 || reader->at_end)) {
        size_t used = put_surrogates(reader, (struct span){in, *left}, &out);
        in += used;
        *left -= used;
    }
    reader->end = (size_t)(out - reader->text);
    memmove(reader->raw, in, *left);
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

/* Without a BOM, UTF-16 is recognised by a zero byte in each of the first two characters. */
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
    reader->raw = calloc(1, BLOCK_BYTES);
    int result = reader->text && reader->raw ? read_block(reader) : -ENOMEM;
    if (result < 0)
        return result;
    enum text_encoding encoding = guess_encoding((unsigned char *)reader->raw, reader->raw_length);
    if (encoding != ENCODING_BYTES && (result = open_converter(reader, encoding)) < 0)
        return result;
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
        /* Concatenated files have a BOM in the middle too. */
        if (length && start[0] == '\xef')
            span_skip_prefix(line, "\xef\xbb\xbf");
        return 1;
    }
}

int line_reader_next_block(struct line_reader *reader, struct span *block)
{
    while (reader->start == reader->end && !reader->at_end) {
        int result = refill(reader);
        if (result < 0)
            return result;
    }
    *block = line_reader_peek(reader);
    reader->start = reader->end;
    return block->length > 0;
}

void line_reader_free(struct line_reader *reader)
{
    if (reader->encoding != ENCODING_BYTES)
        iconv_close(reader->converter);
    reader->encoding = ENCODING_BYTES;
    free(reader->text);
    free(reader->raw);
    reader->text = NULL;
    reader->raw = NULL;
}
