/*
 * libconfuse parses the whole file. Each setting and section is read from its tree as soon as it
 * is complete: the tree keeps no line for a value, and a later one would replace it even if that
 * one is bad. Every value is a string to libconfuse, which would read 010 as 8.
 */
#include "config/parse.h"

#include <confuse.h>
#include <limits.h>
#include <string.h>

#include "config/config_line.h"
#include "config/translate.h"

enum {
    MOST_UNKNOWN_KEYS = 8, /* in one section */
    KEYS_PER_SECTION = CONFIG_SECTION_KEYS + MOST_UNKNOWN_KEYS,
};

struct parser {
    const char *path;
    const struct config_schema *schema;
    const struct config_sink *sink;
    struct bad_lines *bad;
    struct text_place start;      /* where libconfuse began */
    struct bad_line syntax_error; /* why it stopped */
    bool lacks_memory;

    /* The section that is being parsed, or that comes next. */
    const struct section_place *place, *places_end;
    int key_lines[KEYS_PER_SECTION];
    char unknown_keys[MOST_UNKNOWN_KEYS][CONFIG_NAME_SIZE];
    size_t unknown_count;
};

/* libconfuse's callbacks take no context. */
static struct parser *parser;

static int line_of(const cfg_t *node)
{
    return parser->start.line + node->line - 1;
}

/* Hands an option's values to the sink. */
static int take_values(struct config_entry entry, cfg_opt_t *option, int line, struct error *error)
{
    char origin[PATH_MAX + 16];
    TEXT_FORMAT(origin, "%s:%d", parser->path, line);
    AUTO_FREE const char **values = calloc(cfg_opt_size(option) + 1, sizeof *values);
    int result = values ? 0 : -ENOMEM;
    for (; result == 0 && entry.value_count < cfg_opt_size(option); entry.value_count++) {
        values[entry.value_count] = cfg_opt_getnstr(option, (unsigned)entry.value_count);
        result = config_check_length(strlen(values[entry.value_count]), error);
    }
    entry.values = values;
    entry.path = parser->path;
    entry.origin = origin;
    if (result == 0)
        result = parser->sink->take(parser->sink->context, &entry, error);
    parser->lacks_memory |= result == -ENOMEM;
    return result < 0 && result != -ENOMEM ? error_wrap(error, result, "%s", entry.key->name) : 0;
}

static int read_setting(cfg_t *node, cfg_opt_t *option)
{
    struct error error;
    const struct config_key *keys = parser->schema->keys;
    struct config_entry entry = {
        .key = &keys[config_find_key(keys, option->name, NULL)],
        .is_literal = strcmp(cfg_name(node), LITERAL_SECTION) == 0,
    };
    if (take_values(entry, option, line_of(node), &error) < 0)
        bad_lines_add(parser->bad, line_of(node), &error);
    return 0;
}

static int note_key_line(cfg_t *node, cfg_opt_t *option)
{
    if (cfg_opt_size(option) == 1)
        parser->key_lines[option - node->opts] = line_of(node);
    return 0;
}

static void read_keys(cfg_t *node, const struct section_place *place)
{
    const struct config_section *section = place->section;
    for (unsigned i = 0; node->opts[i].name; i++) {
        cfg_opt_t *option = &node->opts[i];
        if (!(option->flags & CFGF_MODIFIED))
            continue;
        struct error error;
        /* libconfuse does not call back for an empty list. */
        int line = cfg_opt_size(option) ? parser->key_lines[i] : place->start.line;
        int key = config_find_key(section->keys, option->name, &error);
        struct config_entry entry = {section, cfg_title(node), &section->keys[MAX(key, 0)]};
        if (key >= 0 && take_values(entry, option, line, &error) == 0)
            continue;
        error_format_prefix(&error, "%s %.80s", section->name, cfg_title(node));
        bad_lines_add(parser->bad, line, &error);
    }
}

static void go_to_next_section(void)
{
    parser->place++;
    parser->unknown_count = 0;
}

static int read_section(cfg_t *tree, cfg_opt_t *option)
{
    (void)tree;
    struct error error;
    const struct config_section *section = parser->place->section;
    cfg_t *node = cfg_opt_getnsec(option, 0);
    if (section->check_title && section->check_title(cfg_title(node), &error) < 0) {
        error_format_prefix(&error, "%s", section->name);
        bad_lines_add(parser->bad, parser->place->start.line, &error);
    } else {
        read_keys(node, parser->place);
    }
    go_to_next_section();
    return cfg_free_value(option);
}

static void note_syntax_error(cfg_t *node, const char *format, va_list arguments)
{
    struct bad_line *error = &parser->syntax_error;
    error->line = line_of(node);
    (void)vsnprintf(error->cause.text, sizeof error->cause.text, format, arguments);
}

static cfg_opt_t string_option(const char *name, bool is_list, cfg_validate_callback_t callback)
{
    cfg_opt_t option = CFG_STR(name, NULL, CFGF_NODEFAULT | (is_list ? CFGF_LIST : 0));
    option.validcb = callback;
    return option;
}

static void declare_section(cfg_opt_t *option, cfg_opt_t *keys,
                            const struct config_section *section)
{
    *option = (cfg_opt_t)CFG_SEC(section->name, keys, CFGF_MULTI | CFGF_TITLE);
    option->validcb = read_section;
    for (const struct config_key *key = section->keys; key->name; key++)
        *keys++ = string_option(key->name, key->is_list, note_key_line);
    for (size_t i = 0; i < parser->unknown_count && section == parser->place->section; i++)
        *keys++ = string_option(parser->unknown_keys[i], true, note_key_line);
}

/* cfg_init() copies the options. A zeroed one ends each array. */
static cfg_t *new_tree(void)
{
    const struct config_schema *schema = parser->schema;
    size_t key_count = 0, section_count = 0;
    while (schema->keys[key_count].name)
        key_count++;
    while (schema->sections[section_count].name)
        section_count++;
    AUTO_FREE cfg_opt_t *top = calloc(section_count + 1 + key_count + 1, sizeof *top);
    AUTO_FREE cfg_opt_t *keys = calloc(section_count * KEYS_PER_SECTION + 1, sizeof *keys);
    if (!top || !keys)
        return NULL;
    cfg_opt_t *settings = top + section_count + 1;
    for (size_t i = 0; i < section_count; i++)
        declare_section(&top[i], &keys[i * KEYS_PER_SECTION], &schema->sections[i]);
    top[section_count] = (cfg_opt_t)CFG_SEC(LITERAL_SECTION, settings, CFGF_NODEFAULT);
    for (size_t i = 0; i < key_count; i++)
        settings[i] = string_option(schema->keys[i].name, false, read_setting);
    cfg_t *tree = cfg_init(top, CFGF_NOCASE);
    if (tree)
        cfg_set_error_function(tree, note_syntax_error);
    return tree;
}

/*
 * libconfuse stops at an error, which can only be in a section. After an unknown key the section is
 * parsed again with that key declared, so that its other keys apply. CFGF_IGNORE_UNKNOWN would not
 * name the key, and can overflow the stack. After any other error the section is skipped.
 */
static void choose_where_to_resume(void)
{
    struct bad_line *error = &parser->syntax_error;
    if (parser->unknown_count < MOST_UNKNOWN_KEYS &&
        sscanf(error->cause.text, "no such option '%63[^']",
               parser->unknown_keys[parser->unknown_count]) == 1) {
        parser->unknown_count++;
        parser->start = parser->place->start;
        return;
    }
    error_format_prefix(&error->cause, "this %s section is skipped", parser->place->section->name);
    bad_lines_add(parser->bad, error->line, &error->cause);
    parser->start = parser->place->end;
    go_to_next_section();
}

static int parse_text(const char *text)
{
    for (;;) {
        cfg_t *tree = new_tree();
        if (!tree)
            return -ENOMEM;
        parser->syntax_error.line = 0;
        errno = 0;
        int status = cfg_parse_buf(tree, text + parser->start.offset);
        /* It has no message for want of memory, nor for an empty key. */
        if (status != CFG_SUCCESS && !parser->syntax_error.line) {
            parser->lacks_memory |= errno == ENOMEM;
            parser->syntax_error = (struct bad_line){line_of(tree), {"a key is empty"}};
        }
        cfg_free(tree);
        if (status == CFG_SUCCESS || parser->lacks_memory || parser->place == parser->places_end)
            return status == CFG_SUCCESS && !parser->lacks_memory ? 0 : -ENOMEM;
        choose_where_to_resume();
    }
}

int config_parse(struct span content, const char *path, const struct config_schema *schema,
                 const struct config_sink *sink, const struct warner *warner)
{
    struct translation translation;
    struct bad_lines bad = {0};
    int result = config_translate(content, schema, &translation, &bad);
    if (result == 0) {
        parser = &(struct parser){
            path,
            schema,
            sink,
            &bad,
            .start = {0, 1},
            .place = translation.sections,
            .places_end = translation.sections + translation.section_count,
        };
        result = parse_text(translation.text);
        parser = NULL;
    }
    free(translation.text);
    bad_lines_report(&bad, path, warner);
    return result < 0 ? result : bad.count;
}
