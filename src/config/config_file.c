/*
 * Reading a config file. libconfuse would read 010 as 8, cut a value at #, expand an unset ${X} to
 * nothing, stop at the first bad line and miscount lines. So it gets one line at a time, rewritten
 * as key = 'value', and every value is a string to it.
 */
#include "config/config_file.h"

#include <confuse.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/line_reader.h"

enum {
    LONGEST_LINE_BYTES = 4 * SETTING_VALUE_SIZE + 1024,
    MOST_PROBLEMS_NAMED = 20,
};

struct parser {
    cfg_t *library;
    const struct assignment_sink *sink;
    int64_t line;
    int64_t open_comment_line; /* where a block comment began; 0 outside one */
    struct config_value value;
    char statement[CONFIG_KEY_SIZE + 2 * SETTING_VALUE_SIZE + 8];
};

ssize_t config_file_read(const char *path, char **content, struct error *error)
{
    struct stat status;
    if (strcmp(path, "/dev/null") == 0)
        return 0;
    if (stat(path, &status) < 0) {
        bool is_absent = errno == ENOTDIR || errno == EACCES;
        int result = error_system(error, errno, "%s", path);
        return is_absent ? -ENOENT : result;
    }
    if (!S_ISREG(status.st_mode))
        return error_set(error, EINVAL, "%s: a config file must be a regular file, not a %s", path,
                         S_ISDIR(status.st_mode) ? "directory" : "pipe or device");
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t length = fd < 0 ? error_result(errno) : file_read_all(fd, CONFIG_MAX_BYTES, content);
    if (length == -EFBIG)
        return error_set(error, EFBIG, "%s: a config file may have 1 MiB at most", path);
    return length < 0 ? error_system(error, (int)length, "%s", path) : length;
}

/* The edits that turn one word into the other. Both are shorter than CONFIG_KEY_SIZE. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t row[CONFIG_KEY_SIZE];
    size_t length = strlen(to);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (*from != to[i - 1]);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static int find_setting(const char *key, struct error *error)
{
    const char *similar = NULL;
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        const char *known = setting_key((size_t)setting)->key;
        if (strcmp(key, known) == 0)
            return setting;
        if (edit_distance(key, known) <= 2 || strstr(key, known) ||
            (strlen(key) >= 4 && strstr(known, key)))
            similar = known;
    }
    if (similar)
        return error_set(error, EINVAL, "unknown key '%s'; did you mean '%s'?", key, similar);
    return error_set(error, EINVAL, "unknown key '%s'; 'man jobmon.conf' lists the keys", key);
}

/* Without this libconfuse prints to stderr. */
static void ignore_message(cfg_t *library, const char *format, va_list arguments)
{
    (void)library;
    (void)format;
    (void)arguments;
}

static cfg_t *open_library(void)
{
    cfg_opt_t options[SETTING_COUNT + 1] = {[SETTING_COUNT] = CFG_END()};
    for (size_t setting = 0; setting < SETTING_COUNT; setting++)
        options[setting] = (cfg_opt_t)CFG_STR(setting_key(setting)->key, NULL, CFGF_NODEFAULT);
    cfg_t *library = cfg_init(options, CFGF_NONE);
    if (library)
        cfg_set_error_function(library, ignore_message);
    return library;
}

/* The statement is always valid, so libconfuse can fail only for want of memory. */
static int pass_through_library(struct parser *parser, const char *key)
{
    char *end = stpcpy(stpcpy(parser->statement, key), " = '");
    for (const char *byte = parser->value.text; *byte; byte++) {
        if (*byte == '\'' || *byte == '\\')
            *end++ = '\\';
        *end++ = *byte;
    }
    memcpy(end, "'", 2);
    if (!parser->library)
        parser->library = open_library();
    if (!parser->library || cfg_parse_buf(parser->library, parser->statement) != CFG_SUCCESS)
        return -ENOMEM;
    const char *text = cfg_getstr(parser->library, key);
    return text && TEXT_COPY(parser->value.text, text) ? 0 : -ENOMEM;
}

/* What is left of a line outside block comments, which start at the start of a line. */
static struct span outside_block_comment(struct parser *parser, struct span line)
{
    for (;;) {
        line = config_trim(line);
        if (!parser->open_comment_line && !span_skip_prefix(&line, "/*"))
            return line;
        const char *close = memmem(line.start, line.length, "*/", 2);
        if (!close) {
            if (!parser->open_comment_line)
                parser->open_comment_line = parser->line;
            return (struct span){line.start, 0};
        }
        parser->open_comment_line = 0;
        line = (struct span){close + 2, line.length - (size_t)(close + 2 - line.start)};
    }
}

static int check_characters(struct span line, struct error *error)
{
    for (size_t i = 0; i < line.length; i++) {
        unsigned char byte = (unsigned char)line.start[i];
        if (byte < ' ' && byte != '\t')
            return error_set(error, EINVAL, "control character \\x%02x in the line", byte);
    }
    return 0;
}

static int parse_line(struct parser *parser, struct span line, struct error *error)
{
    line = outside_block_comment(parser, line);
    /* A carriage return could hide a setting behind a comment. */
    bool hides_text = memchr(line.start, '\r', line.length);
    if ((config_is_comment(line) && !hides_text) || span_equals_ignoring_case(line, "[jobmon]"))
        return 0;
    char key[CONFIG_KEY_SIZE];
    int result = check_characters(line, error);
    if (result == 0)
        result = config_take_key(&line, key, error);
    int setting = result < 0 ? result : find_setting(key, error);
    if (setting < 0)
        return setting;
    result = config_read_value(line, setting_is_shell_text((size_t)setting), &parser->value, error);
    if (result == 0)
        result = pass_through_library(parser, key);
    if (result == 0)
        result = parser->sink->take(parser->sink->context, (size_t)setting, &parser->value,
                                    parser->line, error);
    return result < 0 && result != -ENOMEM ? error_wrap(error, result, "%s", key) : result;
}

static int parse_lines(struct parser *parser, struct line_reader *lines, const char *path,
                       const struct warner *warner)
{
    int problems = 0;
    struct span line;
    for (int result; (result = line_reader_next(lines, &line)) != 0;) {
        struct error error;
        parser->line = lines->line_number;
        if (result > 0)
            result = parse_line(parser, line, &error);
        else
            error_format(&error, "the line is longer than %d bytes", LONGEST_LINE_BYTES);
        if (result == -ENOMEM)
            return result;
        if (result < 0 && ++problems <= MOST_PROBLEMS_NAMED)
            warner_say(warner, "%s:%" PRId64 ": %s", path, parser->line, error.text);
    }
    if (problems > MOST_PROBLEMS_NAMED)
        warner_say(warner, "%s: %d more bad lines", path, problems - MOST_PROBLEMS_NAMED);
    if (!parser->open_comment_line)
        return problems;
    warner_say(warner, "%s:%" PRId64 ": the comment is not closed, so the rest is ignored", path,
               parser->open_comment_line);
    return problems + 1;
}

int config_file_parse(struct span content, const char *path, const struct assignment_sink *sink,
                      const struct warner *warner)
{
    struct parser parser = {.sink = sink};
    struct line_reader lines;
    int result = line_reader_open(&lines, (struct byte_source){-1, content}, LONGEST_LINE_BYTES);
    if (result == 0)
        result = parse_lines(&parser, &lines, path, warner);
    line_reader_free(&lines);
    if (parser.library)
        cfg_free(parser.library);
    return result;
}
