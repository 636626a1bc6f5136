# A load with a fault at every call. It succeeds with the right rows, or fails with a message; the
# database stays sound; and a rerun gives the right rows.

load ../cli/helpers
load ../cli/store
load torment

# The load has a row to leave, one to update, a node to merge in, and a bare folder to add.
setup() {
    common_setup
    local when='started=2025-06-01T10:00:00Z scheduler=slurm'
    folder "job_id=1 $when wall_ms=1m max_rss_bytes=1G exit_status=0"
    folder "job_id=2 $when host=a wall_ms=1m max_rss_bytes=1G state=running tag:k=v"
    jobmon load --quiet --database before.db
    rm -r "$SPOOL"/2-*
    folder "job_id=2 $when host=a wall_ms=2m max_rss_bytes=2G exit_status=1 tag:k=w series=9"
    folder "job_id=2 $when host=b wall_ms=2m max_rss_bytes=3G stalls=1 snapshot=waits series=5"
    bare_folder "$SPOOL/bare" 4096 17
}

@test "each I/O call fails, once or for good" {
    survives 100 load io-once
    survives 100 load io-onward
}

@test "the disk fills in the middle of each write" {
    survives 10 load disk-full
}

@test "each allocation fails" {
    survives 1000 load heap-once
}

@test "a kill before each I/O call, and at random moments" {
    survives 100 load kill
    TRIALS=100 survives 100 load random-kill
}

@test "the same while the database is being created" {
    rm before.db
    survives 100 load io-once
    survives 10 load disk-full
    survives 100 load kill
}

@test "the same in an import" {
    survives 50 load io-once --from sacct "$ROOT/tests/data/sacct/parsable2.txt"
}

@test "a report is whole, or says why not" {
    survives 20 query io-once jobmon report --database before.db
    survives 200 query heap-once jobmon report --database before.db
}
