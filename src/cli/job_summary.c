/* It merges the folders of the job's nodes as `load` would, and needs no database. */
#include "cli/job_summary.h"

#include <dirent.h>
#include <string.h>

#include "merge/match.h"
#include "merge/merge.h"
#include "spool/naming.h"
#include "spool/reader.h"

static int add_folder(struct record_list *list, const char *path, struct error *error)
{
    AUTO_DETAIL struct job_detail folder;
    job_detail_clear(&folder);
    int result = spool_read_path(path, SPOOL_EVERYTHING, &folder, error);
    if (result < 0)
        return result;
    struct record *record = record_list_add(list);
    if (!record || recording_pack(&record->recording, &folder, RECORDING_MAX_POINTS) < 0)
        return error_no_memory(error);
    record->job = folder.job;
    record_normalise(record);
    return 0;
}

/* --all-nodes puts them beside a folder in the spool, and inside one that --dir named. */
static int add_other_nodes(struct record_list *list, const char *dir, struct error *error)
{
    const struct record *own = list->records[0];
    const struct spool_name of_the_job = {own->job.job_id, ""};
    const char *slash = strrchr(dir, '/');
    bool is_in_spool = slash && spool_name_matches(slash + 1, &of_the_job);
    int base_length = (int)(is_in_spool ? (size_t)(slash - dir) : strlen(dir));
    char path[PATH_MAX];
    TEXT_FORMAT(path, "%.*s/", base_length, dir);
    AUTO_CLOSEDIR DIR *listing = opendir(path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
            (is_in_spool && !spool_name_matches(entry->d_name, &of_the_job)) ||
            !TEXT_FORMAT(path, "%.*s/%s", base_length, dir, entry->d_name))
            continue;
        int result = add_folder(list, path, error);
        if (result == -ENOMEM)
            return result;
        if (result < 0)
            continue;
        struct record *other = list->records[list->count - 1];
        if (strcmp(other->job.host, own->job.host) == 0 || !monitors_are_one_job(own, other))
            record_list_remove(list, list->count - 1);
        else if (other->job.state == STATE_RUNNING && job_is_finished(&own->job))
            other->job.state = STATE_ENDED; /* it runs until the scheduler ends its step */
    }
    return 0;
}

int job_summary_format(const char *dir, const char *source_id,
                       const struct finding_settings *settings, char text[SUMMARY_TEXT_SIZE],
                       struct error *error)
{
    AUTO_RECORD_LIST struct record_list list = {0};
    AUTO_DETAIL struct job_detail row;
    job_detail_clear(&row);
    int result = add_folder(&list, dir, error);
    if (result < 0)
        return result;
    const struct job *own = &list.records[0]->job;
    if (source_id && strcmp(own->source_id, source_id) != 0)
        return error_set(error, ESTALE, "%.700s now belongs to a later job", dir);
    if (own->nodes > 1 && (result = add_other_nodes(&list, dir, error)) < 0)
        return result;
    sort_group(list.records, list.count);
    if (merge_records(list.records, list.count, MERGE_EVERYTHING, &row) < 0)
        return error_no_memory(error);
    struct summary summary = {&row.job, &row.series, &row.parts,
                              .show_operand = list.count > 1 ? row.job.job_id : dir};
    summary_format(&summary, settings, text);
    return 0;
}
