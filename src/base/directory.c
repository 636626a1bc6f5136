/* Lists a directory through getdents64. */
#include "base/directory.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/error.h"

_Static_assert(offsetof(struct dirent, d_name) == 19, "struct dirent is the kernel's dirent64");

bool directory_next(struct directory *directory, struct directory_entry *entry)
{
    do {
        if (directory->at == directory->length) {
            long length =
                syscall(SYS_getdents64, directory->fd, directory->buffer, directory->size);
            directory->result = length < 0 ? error_result(errno) : 0;
            if (length <= 0)
                return false;
            directory->at = 0;
            directory->length = (size_t)length;
        }
        /* Copied, since the buffer need not be aligned. */
        struct dirent header;
        const char *start = directory->buffer + directory->at;
        memcpy(&header, start, offsetof(struct dirent, d_name));
        directory->at += header.d_reclen;
        *entry = (struct directory_entry){start + offsetof(struct dirent, d_name), header.d_ino,
                                          header.d_type};
    } while (strcmp(entry->name, ".") == 0 || strcmp(entry->name, "..") == 0);
    return true;
}
