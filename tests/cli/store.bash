# For the tests of load, prune and merging.

# rows COLUMNS [CONDITION]: from the view, sorted, a row a line with | between cells.
rows() {
    sqlite3 -cmd '.timeout 60000' "$DATABASE" "SELECT $1 FROM jobs WHERE ${2:-1}" | LC_ALL=C sort
}

# Every public cell and tag, without the row numbers, which follow the order of loading.
all_rows() {
    {
        rows '*' | sed 's/|[0-9]*$//'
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
