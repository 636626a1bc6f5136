/* Counting the sentences of remarks, and printing them. */
#include "cli/commands/suggest/notes.h"

#include "base/array.h"
#include "cli/reading.h"

enum {
    FEWEST_SHARING = 3,
    MOST_LINES = 20, /* of rows' own notes, and again of shared ones */
};

/* Cuts the next sentence off `rest`. It is empty after the last. */
static struct span next_sentence(const char **rest)
{
    const char *stop = strstr(*rest, ". ");
    struct span sentence = {*rest, stop ? (size_t)(stop + 1 - *rest) : strlen(*rest)};
    *rest += sentence.length + (stop != NULL);
    return sentence;
}

int notes_add(struct notes *notes, const struct subject *subject, const char *remarks)
{
    char *copy = NULL;
    if (ARRAY_RESERVE(notes->rows, notes->capacity, notes->count + 1) < 0 ||
        !(copy = strdup(remarks)))
        return -ENOMEM;
    notes->rows[notes->count++] = (struct row_note){subject, copy};
    for (const char *rest = copy; *rest;) {
        struct span sentence = next_sentence(&rest);
        size_t known = notes->index.count;
        if (ARRAY_RESERVE(notes->sentences, notes->sentence_capacity, known + 1) < 0)
            return -ENOMEM;
        notes->sentences[known] = (struct sentence_count){sentence};
        ssize_t number = name_index_number(&notes->index, sentence);
        if (number < 0)
            return -ENOMEM;
        notes->sentences[number].rows++;
    }
    return 0;
}

static void keep_unshared(struct notes *notes, const char *remarks, char *own, size_t size)
{
    own[0] = '\0';
    for (const char *rest = remarks; *rest;) {
        struct span sentence = next_sentence(&rest);
        if (notes->sentences[name_index_number(&notes->index, sentence)].rows < FEWEST_SHARING)
            text_append(own, size, " %.*s", (int)sentence.length, sentence.start);
    }
}

void notes_print(struct notes *notes)
{
    size_t own_lines = 0;
    for (size_t i = 0; i < notes->count && own_lines <= MOST_LINES; i++) {
        const struct subject *subject = notes->rows[i].subject;
        char own[ADVICE_REMARKS_SIZE];
        keep_unshared(notes, notes->rows[i].remarks, own, sizeof own);
        if (!own[0] || own_lines++ == MOST_LINES)
            continue;
        if (subject->shares_name)
            reading_print_note("%s (%s):%s", subject->name,
                               subject->user[0] ? subject->user : "user unknown", own);
        else
            reading_print_note("%s:%s", subject->name, own);
    }
    size_t shared_lines = 0;
    for (size_t i = 0; i < notes->index.count; i++) {
        const struct sentence_count *sentence = &notes->sentences[i];
        if (sentence->rows >= FEWEST_SHARING && shared_lines++ < MOST_LINES)
            reading_print_note("Each of %zu rows: %.*s", sentence->rows, (int)sentence->text.length,
                               sentence->text.start);
    }
    if (own_lines > MOST_LINES || shared_lines > MOST_LINES)
        reading_print_note("More rows have notes: see --format csv.");
}

void notes_free(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->rows[i].remarks);
    free(notes->rows);
    free(notes->sentences);
    name_index_free(&notes->index);
}
