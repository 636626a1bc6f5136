/* Names a program by its executable, or by its script. In doubt, the interpreter's name stays. */
#include "proc/program_name.h"

#include <string.h>
#include <unistd.h>

#include "proc/files.h"
#include "proc/role.h"

/* Arrays rather than pointers, which each monitor would need its own copy of. */
struct interpreter {
    char names[40];        /* each may have a version after it */
    char code_letters[8];  /* options that give the code itself, so there is no script */
    char value_letters[8]; /* options that take a value */
    char flags[48];        /* long options that take none; any other ends the search */
    char value_words[40];  /* long options that take the next word */
    char script_option[8]; /* may have the script's name joined to it */
    char script_word[4];   /* if there is one, only the word after it can be the script */
    char code_words[40];   /* long options after which no word is the script, even with an = */
    bool has_no_letters;   /* a word with one dash that it does not know is an argument */
};

static const struct interpreter interpreters[] = {
    {SHELL_NAMES, "cs", "oO", "--login --noprofile --norc --posix"},
    {"python pypy", "c", "WX", .script_option = "-m"},
    {"perl", "eE", "IM"},
    {"ruby", "e", "CEIr"},
    {"node nodejs", "ep", "Cr", .code_words = "--eval --print --run"},
    {"php", "BERSr", "cd", .code_words = "-- --run --file --process-code"},
    {"lua", "e", "l"},
    {"tclsh", .value_words = "-encoding", .has_no_letters = true},
    {"julia", "eE", "CJLpt", "--project --quiet", .code_words = "--eval --print --module"},
    {"R", "e", "dg", "--no-echo --no-restore --slave --vanilla",
     .script_option = "--file=", .script_word = "-f"},
    {"java", .value_words = "-cp -classpath --class-path -p", .code_words = "--module"},
};

static bool is_listed(const char *list, struct span word)
{
    struct span rest = span_of(list);
    for (struct span item; word.length && span_split(&rest, ' ', &item);) {
        if (item.length == word.length && memcmp(item.start, word.start, word.length) == 0)
            return true;
    }
    return false;
}

static bool is_one_of(const char *letters, char letter)
{
    return letter && strchr(letters, letter);
}

static struct span without_version(struct span name)
{
    while (name.length && is_one_of("0123456789.", name.start[name.length - 1]))
        name.length--;
    return name;
}

static const struct interpreter *interpreter_named(struct span name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(interpreters); i++) {
        if (is_listed(interpreters[i].names, without_version(name)))
            return &interpreters[i];
    }
    return NULL;
}

static struct span base_name(struct span path)
{
    const char *slash = path.length ? memrchr(path.start, '/', path.length) : NULL;
    return slash ? (struct span){slash + 1, (size_t)(path.start + path.length - slash - 1)} : path;
}

/* A program may replace its name by a title, and titles hold arguments after one of these. */
static struct span up_to_title(struct span name)
{
    size_t length = 0;
    while (length < name.length && !is_one_of(" :=", name.start[length]))
        length++;
    return (struct span){name.start, length};
}

/* A link's name, such as python3 or a tool of busybox, says more than the file's. */
static int take_first_word(struct command_reader *reader, struct span word)
{
    enum {
        SHORT_NAME_BYTES = sizeof((struct process *)0)->name - 1
    };
    if (up_to_title(word).length < word.length)
        return 1;
    struct span called = base_name(word);
    reader->interpreter = interpreter_named(called);
    reader->name->is_interpreted |= reader->interpreter != NULL;
    struct span shortened = {called.start, MIN(called.length, SHORT_NAME_BYTES)};
    if (called.length && (reader->interpreter || span_equals(shortened, reader->short_name)))
        span_copy(reader->name->text, sizeof reader->name->text, called);
    return !reader->interpreter;
}

static int take_script(struct command_reader *reader, struct span path)
{
    /* Such as /dev/fd/63, which names nothing. */
    if (without_version(base_name(path)).length)
        span_copy(reader->name->text, sizeof reader->name->text, base_name(path));
    return 1;
}

static int take_option(struct command_reader *reader, struct span word)
{
    const struct interpreter *interpreter = reader->interpreter;
    struct span script = word;
    if (interpreter->script_option[0] && span_skip_prefix(&script, interpreter->script_option))
        return script.length ? take_script(reader, script) : 0;
    reader->skips_next = is_listed(interpreter->value_words, word);
    if (reader->skips_next || is_listed(interpreter->flags, word))
        return 0;
    if (word.length == 1 || interpreter->has_no_letters ||
        is_listed(interpreter->code_words, up_to_title(word)))
        return 1;
    if (word.start[1] == '-')
        return word.length > 2 && !memchr(word.start, '=', word.length);
    for (size_t i = 1; i < word.length; i++) {
        bool is_last = i + 1 == word.length;
        if (is_one_of(interpreter->code_letters, word.start[i]) ||
            (word.start[i] == interpreter->script_option[1] && !is_last))
            return 1;
        if (is_one_of(interpreter->value_letters, word.start[i])) {
            reader->skips_next = is_last;
            break;
        }
    }
    return 0;
}

int command_reader_take(void *context, struct span word)
{
    struct command_reader *reader = context;
    reader->has_begun = true;
    if (!reader->interpreter)
        return take_first_word(reader, word);
    if (reader->skips_next) {
        reader->skips_next = false;
        return 0;
    }
    bool is_option = word.length && is_one_of("-+", word.start[0]);
    if (is_option) {
        reader->follows_script_word = span_equals(word, reader->interpreter->script_word);
        return take_option(reader, word);
    }
    if (reader->interpreter->script_word[0] && !reader->follows_script_word)
        return 1;
    return take_script(reader, word);
}

/* Another user's process hides its executable, and one that is exiting has none. */
static void read_executable(int proc_fd, const struct process *process, struct program_name *name)
{
    static const char deleted[] = " (deleted)";
    char link[32];
    char path[1024];
    stpcpy(link + text_put_digits(link, (uint64_t)process->pid), "/exe");
    ssize_t length = readlinkat(proc_fd, link, path, sizeof path);
    struct span file = up_to_title(span_of(process->name));
    if (length > 0 && length < (ssize_t)sizeof path)
        file = base_name((struct span){path, (size_t)length});
    if (file.length > strlen(deleted) &&
        memcmp(file.start + file.length - strlen(deleted), deleted, strlen(deleted)) == 0)
        file.length -= strlen(deleted);
    span_copy(name->text, sizeof name->text, file);
    name->is_interpreted = interpreter_named(file) != NULL;
}

bool program_name_read(int proc_fd, const struct process *process, bool with_command_line,
                       struct program_name *name)
{
    read_executable(proc_fd, process, name);
    struct command_reader reader = {name, process->name};
    if (with_command_line)
        proc_file_each_part(proc_fd, process->pid, "cmdline", '\0', command_reader_take, &reader);
    /* The short name is that of the link or the #! script that was run, unless it is a title. */
    struct span short_name = span_of(process->name);
    if (!reader.has_begun && up_to_title(short_name).length == short_name.length &&
        strncmp(name->text, process->name, short_name.length) != 0)
        TEXT_COPY(name->text, process->name);
    return reader.has_begun;
}
