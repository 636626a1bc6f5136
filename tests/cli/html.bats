# The file that `report --format html` writes. tests/browser/ tests what it does in a browser.
load helpers

# page_data FILTER: applies a jq filter to the data in page.html.
page_data() {
    sed -n '/id="data">/,/<\/script>/{s/.*id="data">//;s/<\/script>.*//;p}' page.html | jq -c "$1"
}

@test "the page holds the jobs that match, the latest first, and their series" {
    fill-store "$DATABASE" <<'END'
job_id=old name=a started=2026-01-01 max_rss_bytes=1M memory_source=proc series=2000
job_id=new name=a started=2026-01-03 max_rss_bytes=1M memory_source=sacct from=import
job_id=other name=b started=2026-01-02
END
    jobmon report --format html --name a >page.html
    assert_equal "$(page_data '[.columns.job_id.values, .filter]')" '[["new","old"],"name=a"]'
    assert_equal "$(page_data '[.details[].index]')" '[1]'
    local peak_kib='[foreach .details[0].series.rss_bytes.steps[] as $step (0; . + $step)] | max'
    assert_equal "$(page_data "$peak_kib")" 1024
}

@test "a stall's snapshot stays out of a file that is meant for mailing" {
    fill-store "$DATABASE" <<<'name=hung memory_source=proc series=3 snapshot=hunter2'
    jobmon report --format html >page.html
    assert_equal "$(page_data '.details | length')" 1
    refute grep -q hunter2 page.html
}

@test "the page is valid UTF-8 with no control character, whatever the names" {
    fill-store "$DATABASE" <<<'name=\x1b[2J\xff</script> tag:\xc3=\x07'
    jobmon report --format html >page.html
    iconv -f UTF-8 -t UTF-8 page.html >/dev/null
    refute grep -q $'[\x01-\x08\x0b-\x1f]' page.html
    assert_equal "$(page_data .columns.name.values)" '["\\x1b[2J\\xff</script>"]'
}

@test "a page that would be too large to mail keeps the latest jobs, and says so" {
    local long
    printf -v long '%3000s' ''
    seq -f "started=%g tag:k=${long// /<}" 900 | sed -E 's/^started=([0-9]+).*/&\1/' |
        fill-store "$DATABASE"
    run -0 bash -c 'jobmon report --format html >page.html'
    assert_matches "$output" 'room for the latest 7[0-9]{2} of 900 jobs'
    assert_between "$(stat -c %s page.html)" 14000000 14300000
    assert_equal "$(page_data '[.matching, .columns.started.values[0]]')" '[900,900]'
}

@test "a full disk fails the report" {
    fill-store "$DATABASE" 3
    run -1 bash -c 'jobmon report --format html >/dev/full'
    assert_contains "$output" 'No space left'
}
