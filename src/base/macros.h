/* Small macros and scope-bound cleanup that every layer uses. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN, MAX */
#include <unistd.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* UNWRAP (a, b) is a, b: for a list that a macro took as one argument. */
#define UNWRAP(...) __VA_ARGS__
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* A fuzzer's inputs are short. With small buffers it runs faster, and reaches their ends. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define SMALLER_TO_FUZZ(size, small_size) (small_size)
#else
#define SMALLER_TO_FUZZ(size, small_size) (size)
#endif

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_fd)))
#define AUTO_CLOSEDIR __attribute__((cleanup(close_directory)))
#define AUTO_FCLOSE __attribute__((cleanup(close_stream)))

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

/* Closes *fd if it is open, and marks it closed. */
static inline void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Hands a descriptor over, so that AUTO_CLOSE leaves it open. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void close_directory(DIR **directory)
{
    if (*directory)
        closedir(*directory);
}

static inline void close_stream(FILE **stream)
{
    if (*stream)
        (void)fclose(*stream);
}
