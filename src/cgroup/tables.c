/* Parsers for the kernel's tables of cgroups and mounts. */
#include "cgroup/tables.h"

#include <string.h>

#include "base/number.h"

bool cgroup_parse_line(struct span line, struct cgroup_line *parsed)
{
    /* The path may hold colons itself, and the kernel escapes nothing in it. */
    struct span hierarchy;
    int64_t number;
    if (!span_split(&line, ':', &hierarchy) || parse_count(hierarchy, &number) < 0 ||
        !span_split(&line, ':', &parsed->controllers))
        return false;
    parsed->path = line;
    return line.length > 0 && line.start[0] == '/' && !memchr(line.start, '\0', line.length);
}

static bool is_octal_escape(const char *text, size_t length)
{
    return length >= 4 && text[0] == '\\' && text[1] >= '0' && text[1] <= '3' && text[2] >= '0' &&
           text[2] <= '7' && text[3] >= '0' && text[3] <= '7';
}

/* mountinfo writes a space, tab, newline or backslash as \NNN (Linux's fs/proc_namespace.c). */
static bool decode_path(struct span field, char path[PATH_MAX])
{
    size_t length = 0;
    for (size_t at = 0; at < field.length; at++) {
        const char *text = field.start + at;
        char byte = text[0];
        if (is_octal_escape(text, field.length - at)) {
            byte = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            at += 3;
        }
        if (byte == '\0' || length == PATH_MAX - 1)
            return false;
        path[length++] = byte;
    }
    path[length] = '\0';
    return path[0] == '/';
}

/* ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS */
bool cgroup_parse_mount(struct span line, struct cgroup_mount *mount)
{
    struct span fields[5];
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        if (!span_split(&line, ' ', &fields[i]))
            return false;
    }
    struct span field;
    do {
        if (!span_split(&line, ' ', &field))
            return false;
    } while (!span_equals(field, "-"));

    struct span type;
    if (!span_split(&line, ' ', &type))
        return false;
    if (!span_equals(type, "cgroup") && !span_equals(type, "cgroup2"))
        return false;
    mount->version = span_equals(type, "cgroup") ? 1 : 2;
    /* The source may be empty, so count from the end. */
    mount->options = span_of("");
    while (span_split(&line, ' ', &field))
        mount->options = field.length ? field : mount->options;
    return decode_path(fields[3], mount->root) && decode_path(fields[4], mount->point);
}

bool cgroup_list_has(struct span list, const char *name)
{
    for (struct span item; span_split(&list, ',', &item);) {
        if (span_equals(item, name))
            return true;
    }
    return false;
}

bool cgroup_path_normalize(struct span path, char normal[PATH_MAX])
{
    normal[0] = '\0';
    for (struct span name; span_split(&path, '/', &name);) {
        if (name.length && !span_equals(name, ".") &&
            !text_append(normal, PATH_MAX, "/%.*s", (int)name.length, name.start))
            return false;
    }
    return true;
}

bool cgroup_path_is_within(struct span path, struct span top)
{
    if (span_equals(top, "/"))
        top.length = 0;
    if (path.length < top.length || memcmp(path.start, top.start, top.length) != 0)
        return false;
    struct span rest = {path.start + top.length, path.length - top.length};
    if (rest.length > 0 && rest.start[0] != '/')
        return false;
    for (struct span name; span_split(&rest, '/', &name);) {
        if (span_equals(name, ".."))
            return false;
    }
    return true;
}

int64_t cgroup_count_cpus(struct span list)
{
    int64_t count = 0;
    list = span_trim(list);
    for (struct span range; span_split(&list, ',', &range);) {
        struct span from;
        int64_t first, last;
        if (!span_split(&range, '-', &from) || parse_count(from, &first) < 0)
            return UNKNOWN;
        if (parse_count(range.start ? range : from, &last) < 0 || last < first || last > INT_MAX)
            return UNKNOWN;
        count += last - first + 1;
    }
    return count > 0 ? count : UNKNOWN;
}
