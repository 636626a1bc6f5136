# For the tests of load, prune and merging.

# rows COLUMNS [CONDITION]: from the view, sorted, a row a line with | between cells.
rows() {
    sqlite3 -cmd '.timeout 60000' "$DATABASE" "SELECT $1 FROM jobs WHERE ${2:-1}" | LC_ALL=C sort
}

# columns_but_row_id VIEW [PREFIX]
columns_but_row_id() {
    sqlite3 "$DATABASE" "SELECT group_concat('${2:-}' || name) FROM pragma_table_info('$1')
        WHERE name != 'row_id'"
}

# Every public cell, part and tag, without the row numbers, which follow the order of loading.
all_rows() {
    {
        rows "$(columns_but_row_id jobs)"
        sqlite3 "$DATABASE" "SELECT job_id, attempt, $(columns_but_row_id job_parts p.)
            FROM jobs JOIN job_parts p USING (row_id)"
        sqlite3 "$DATABASE" 'SELECT job_id, attempt, key, value FROM jobs JOIN job_tags USING (row_id)'
    } | LC_ALL=C sort
}

# folder WORD...: a job folder in the spool. See fill-store for the words.
folder() {
    fill-store "$SPOOL/" <<<"$*"
}

# bare_folder PATH MAX_RSS CPU_TIME
bare_folder() {
    mkdir -p "$1"
    echo "$2" >"$1/max_rss"
    echo "$3" >"$1/cpu_time"
}

needs_root() {
    ((EUID == 0)) || skip "needs root, to give folders to other users"
}
