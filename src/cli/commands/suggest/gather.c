/* The query behind advice. */
#include "cli/commands/suggest/gather.h"

int advice_gather(struct store *store, const struct job_filter *filter,
                  struct advice_history *history, struct error *error)
{
    struct job_query query = {.filter = filter,
                              .columns = advice_history_columns(history),
                              .with_tags = advice_history_reads_tags(history),
                              .sink_is_quick = true};
    struct job_sink sink = {advice_history_take, history};
    int result = store ? store_each_job(store, &query, &sink, error) : 0;
    return result < 0 ? result : advice_history_finish(history, error);
}
