/* Preloaded, it writes SQLite's step count to STEP_COUNT_FILE: a measure that needs no clock. */
#include <dlfcn.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static long long steps;

static int count_step(void *context)
{
    (void)context;
    steps++;
    return 0;
}

int sqlite3_open_v2(const char *filename, sqlite3 **ppDb, int flags, const char *zVfs)
{
    __typeof__(sqlite3_open_v2) *real = dlsym(RTLD_NEXT, "sqlite3_open_v2");
    int code = real(filename, ppDb, flags, zVfs);
    if (code == SQLITE_OK)
        sqlite3_progress_handler(*ppDb, 1, count_step, NULL);
    return code;
}

__attribute__((destructor)) static void write_count(void)
{
    const char *path = getenv("STEP_COUNT_FILE");
    FILE *out = path ? fopen(path, "w") : NULL;
    if (out) {
        fprintf(out, "%lld\n", steps);
        fclose(out);
    }
}
