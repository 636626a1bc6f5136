/* Rewrites jobmon.parts in place. */
#include "spool/parts_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "spool/files.h"

static size_t limit_of(const struct parts_file *file, int record_fd)
{
    struct stat record;
    if (!file->has_gpus || fstat(record_fd, &record) < 0)
        return PARTS_MAX_BYTES;
    off_t spare_bytes = MAX(RECORD_MAX_BYTES - record.st_size, 0);
    return PARTS_MAX_BYTES + (size_t)MIN(spare_bytes, GPU_PARTS_MAX_BYTES);
}

static int write_text(struct parts_file *file, int dir_fd, char *buffer, size_t limit_bytes)
{
    struct parts_text text;
    parts_text_begin(&text, buffer, limit_bytes);
    const char *first_part = text.at;
    file->put_parts(file->context, &text);
    if (file->fd < 0 && text.at == first_part)
        return 0;
    size_t length = parts_text_end(&text);
    uint64_t hash = hash_bytes(HASH_START, buffer, length);
    int result = 0;
    if (file->fd < 0) {
        result = folder_file_put(dir_fd, PARTS_FILE, buffer, length);
        file->fd = MAX(result, -1);
    } else if (hash != file->written_hash) {
        result = file_write_all_at(file->fd, buffer, length, 0);
    }
    file->written_hash = result < 0 ? 0 : hash;
    return MIN(result, 0);
}

int parts_file_write(struct parts_file *file, int dir_fd, int record_fd)
{
    if (!file->is_stale)
        return 0;
    size_t limit_bytes = limit_of(file, record_fd);
    /* Unlike the stack or the heap, a mapping gives its pages back. */
    size_t size = parts_text_buffer_bytes(limit_bytes);
    char *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return error_result(errno);
    int result = write_text(file, dir_fd, buffer, limit_bytes);
    munmap(buffer, size);
    file->is_stale = result < 0;
    return result;
}
