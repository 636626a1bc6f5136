/* A fresh database for each test of the store, and ways to fill and compare it. */
#pragma once

#include "unit.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

#include "store/writer.h"

#define START_MS INT64_C(1767225600000)

struct fixture {
    char folder[64], path[96];
    struct store *store;
    struct store_writer *writer;
    sqlite3 *sql; /* a second connection, as a user would have */
};

static struct fixture fixture;
static struct error error;

#define MUST(call)                      \
    do {                                \
        if ((call) < 0)                 \
            fail_msg("%s", error.text); \
    } while (0)

static inline int set_up(void **state)
{
    (void)state;
    /* Thousands of commits would take seconds on a disk. */
    TEXT_FORMAT(fixture.folder, "%s/jobmon-store-XXXXXX",
                access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    assert_non_null(mkdtemp(fixture.folder));
    TEXT_FORMAT(fixture.path, "%s/db", fixture.folder);
    MUST(store_open(&fixture.store, fixture.path, STORE_WRITE, &error));
    MUST(store_writer_new(&fixture.writer, fixture.store, NULL, &error));
    return sqlite3_open(fixture.path, &fixture.sql);
}

static inline int tear_down(void **state)
{
    (void)state;
    store_writer_free(fixture.writer);
    store_close(fixture.store);
    sqlite3_close(fixture.sql);
    return unlink(fixture.path) || rmdir(fixture.folder);
}

static inline void run_sql(const char *sql)
{
    if (sqlite3_exec(fixture.sql, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(fixture.sql));
}

static inline int64_t sql_number(const char *sql)
{
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_prepare_v2(fixture.sql, sql, -1, &statement, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    int64_t number = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return number;
}

static inline void put_detail(struct job_detail *detail, bool is_foreign)
{
    struct folder_origin origin = {.path = "/somewhere", .is_foreign = is_foreign};
    MUST(store_put_folder(fixture.writer, detail, &origin, &error));
}

/* A job with a source_id is a monitor's, and user "eve" has her own folders. */
static inline void put(const struct job *job)
{
    struct job_detail detail = {.job = *job};
    if (job->source_id[0])
        put_detail(&detail, strcmp(job->user, "eve") == 0);
    else
        MUST(store_put_import(fixture.writer, job, NULL, &error));
}

static inline void flush(void)
{
    MUST(store_flush(fixture.writer, &error));
}

static inline void each_job(const struct job_query *query,
                            int (*take)(void *, const struct job *, struct error *), void *context)
{
    MUST(store_each_job(fixture.store, query, &(struct job_sink){take, context}, &error));
}

static inline int copy_job(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    *(struct job *)context = *job;
    return 0;
}

static inline uint64_t hash_job(const struct job *job)
{
    uint64_t hash = hash_bytes(HASH_START, job->tags.packed, job->tags.length);
    for (size_t column = 0; column < JOB_COLUMN_COUNT; column++) {
        enum cell_type type = job_column(column)->type;
        union cell cell = job_get(job, column);
        if (!cell_is_known(type, cell))
            hash = hash_bytes(hash, "?", 1);
        else if (type == CELL_TEXT)
            hash = hash_bytes(hash, cell.text, strlen(cell.text) + 1);
        else
            hash = hash_bytes(hash, &cell, sizeof cell);
    }
    return hash;
}

struct digest {
    uint64_t sum;
    int64_t count;
};

static inline int add_to_digest(void *context, const struct job *job, struct error *failure)
{
    (void)failure;
    struct digest *digest = context;
    digest->sum += hash_job(job);
    digest->count++;
    return 0;
}

static inline struct digest digest_of(const struct job_filter *filter)
{
    struct digest digest = {0};
    each_job(&(struct job_query){.filter = filter, .columns = column_set_all(), .with_tags = true},
             add_to_digest, &digest);
    return digest;
}

static inline int64_t below(uint64_t *seed, int64_t limit)
{
    return (int64_t)(next_random(seed) % (uint64_t)limit);
}

static inline int64_t maybe(uint64_t *seed, int64_t limit)
{
    return below(seed, 5) ? below(seed, limit) : UNKNOWN;
}

#define ONE_OF(seed, ...) \
    ((const char *[]){__VA_ARGS__})[below(seed, ARRAY_LENGTH(((const char *[]){__VA_ARGS__})))]

#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
