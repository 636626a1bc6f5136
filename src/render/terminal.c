/* What the reader's screen can show, and laying text out on it. */
#include "render/terminal.h"

#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/number.h"

enum {
    DEFAULT_WIDTH = 80,
    NARROWEST = 20,
    WIDEST = 10000,
    PROSE_WIDTH = 100, /* longer lines are hard to read */
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
    if (!setlocale(LC_CTYPE, "")) {
        /* ssh passes on the names of locales that this host may lack. */
        const char *name = variable("LC_ALL");
        name = name ? name : variable("LC_CTYPE");
        name = name ? name : variable("LANG");
        bool wants_utf8 = name && (strcasestr(name, "utf-8") || strcasestr(name, "utf8"));
        if (!wants_utf8 || !setlocale(LC_CTYPE, "C.UTF-8"))
            return false;
    }
    /* glibc can report a codeset that it failed to load, which makes libsmartcols loop for ever. */
    wchar_t block = 0;
    if (mbrtowc(&block, "█", strlen("█"), &(mbstate_t){0}) == strlen("█") && block == 0x2588)
        return true;
    setlocale(LC_CTYPE, "C");
    return false;
}

struct terminal terminal_of(FILE *out)
{
    struct terminal terminal = {.width = DEFAULT_WIDTH, .is_utf8 = locale_is_utf8()};
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0) {
        const char *type = variable("TERM");
        bool is_capable = type && strcmp(type, "dumb") != 0;
        terminal.is_coloured = is_capable && !variable("NO_COLOR");
        if (is_capable)
            terminal.height = size.ws_row ? size.ws_row : 24;
        if (size.ws_col)
            terminal.width = size.ws_col;
    }
    const char *columns = variable("COLUMNS");
    int64_t width;
    if (columns && parse_count(span_of(columns), &width) == 0 && width > 0)
        terminal.width = (size_t)MIN(width, WIDEST);
    terminal.width = MAX(terminal.width, NARROWEST);
    return terminal;
}

const char *terminal_style(const struct terminal *terminal, const char *style)
{
    return terminal->is_coloured ? style : "";
}

/* Takes one character off `rest`. Its width is negative if the locale does not know it. */
static int take_character_width(struct span *rest)
{
    uint32_t code_point = '?';
    size_t length = utf8_decode(*rest, &code_point);
    length += !length;
    *rest = (struct span){rest->start + length, rest->length - length};
    return code_point < 0x80 ? 1 : wcwidth((wchar_t)code_point);
}

static size_t take_width(struct span *rest)
{
    int width = take_character_width(rest);
    return width < 0 ? 1 : (size_t)width;
}

static size_t ascii_character_length(struct span text)
{
    return plain_character_length(text) == 1;
}

static size_t known_character_length(struct span text)
{
    size_t length = plain_character_length(text);
    return length > 1 && take_character_width(&text) < 0 ? 0 : length;
}

const char *terminal_escape(const struct terminal *terminal, char *buffer, size_t size,
                            struct span text)
{
    return text_escape(buffer, size, text,
                       terminal->is_utf8 ? known_character_length : ascii_character_length);
}

size_t terminal_text_width(struct span text)
{
    size_t width = 0;
    while (text.length)
        width += take_width(&text);
    return width;
}

struct span terminal_text_head(struct span text, size_t width)
{
    struct span head = {text.start, 0};
    for (size_t used = 0; text.length && (used += take_width(&text)) <= width;)
        head.length = (size_t)(text.start - head.start);
    return head;
}

struct span terminal_text_tail(struct span text, size_t width)
{
    for (size_t left = terminal_text_width(text); left > width;)
        left -= take_width(&text);
    return text;
}

void terminal_print_wrapped(const struct terminal *terminal, const char *lead, const char *text,
                            FILE *out)
{
    char escaped[8192];
    size_t indent = terminal_text_width(span_of(lead));
    size_t room = MAX(MIN(terminal->width, PROSE_WIDTH), indent + NARROWEST / 2) - indent;
    struct span rest = span_of(terminal_escape(terminal, escaped, sizeof escaped, span_of(text)));
    fputs(lead, out);
    for (;;) {
        struct span line = terminal_text_head(rest, room);
        const char *space = memrchr(line.start, ' ', line.length + 1);
        if (line.length < rest.length && space && space > line.start)
            line.length = (size_t)(space - line.start);
        fprintf(out, "%.*s\n", (int)line.length, line.start);
        rest = span_trim((struct span){rest.start + line.length, rest.length - line.length});
        if (!rest.length)
            return;
        fprintf(out, "%*s", (int)indent, "");
    }
}
