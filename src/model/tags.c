/* A job's KEY=VALUE labels. */
#include "model/tags.h"

#include <string.h>

bool tags_next(const struct tags *tags, struct tag *tag)
{
    const char *next = tag->key ? tag->value + strlen(tag->value) + 1 : tags->packed;
    if (next >= tags->packed + tags->length)
        return false;
    *tag = (struct tag){next, next + strlen(next) + 1};
    return true;
}

const char *tags_get(const struct tags *tags, const char *key)
{
    for (struct tag tag = {0}; tags_next(tags, &tag);) {
        if (strcmp(tag.key, key) == 0)
            return tag.value;
    }
    return NULL;
}

static void append(struct tags *tags, struct span text)
{
    span_copy(tags->packed + tags->length, text.length + 1, text);
    tags->length += text.length + 1;
}

int tags_set(struct tags *tags, struct span key, struct span value, struct error *error)
{
    if (!key.length || memchr(key.start, '\0', key.length) ||
        (value.length && memchr(value.start, '\0', value.length)))
        return error_set(error, EINVAL, "a tag needs a key, and cannot hold a NUL");
    size_t others = 0;
    size_t old_offset = 0;
    size_t old_length = 0;
    for (struct tag tag = {0}; tags_next(tags, &tag);) {
        if (span_equals(key, tag.key)) {
            old_offset = (size_t)(tag.key - tags->packed);
            old_length = key.length + strlen(tag.value) + 2;
        } else {
            others++;
        }
    }
    if (others >= TAGS_MAX_COUNT ||
        tags->length - old_length + key.length + value.length + 2 > TAGS_MAX_BYTES)
        return error_set(error, E2BIG, "a job can have %d tags, of %d bytes in all", TAGS_MAX_COUNT,
                         TAGS_MAX_BYTES);
    tags->length -= old_length;
    memmove(tags->packed + old_offset, tags->packed + old_offset + old_length,
            tags->length - old_offset);
    append(tags, key);
    append(tags, value);
    return 0;
}

int tags_add(struct tags *tags, const char *assignment, struct error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return error_set(error, EINVAL, "'%.80s' is not KEY=VALUE", assignment);
    return tags_set(tags, (struct span){assignment, (size_t)(equals - assignment)},
                    span_of(equals + 1), error);
}
