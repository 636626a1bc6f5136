# Files written by earlier versions. See tests/fixtures/README.md.

load ../cli/helpers

@test "a job folder of format 1 gives its figures, from the folder and from the database" {
    local source
    cp -r "$ROOT/tests/fixtures/format-1/job" .
    jobmon load job
    run jobmon report --format csv --sort attempt --columns \
        job_id,attempt,name,user,host,state,exit_status,started,wall_ms,cpus,max_rss_bytes,memory_limit_bytes,cpu_time_ms,stalled_ms,tag:commit
    assert_equal "$(tail -n +2 <<<"${output//$'\r'/}")" \
        "41,1,model 100%,ann,n1,failed,1,2026-12-25T10:04:55Z,1422,4,1610612736,2147483648,700,0,abc
41,2,model 100%,ann,n1,succeeded,0,2026-12-25T10:04:57Z,3334,4,1073741824,2147483648,2500,1616,abc"

    for source in ./job 41; do
        jobmon show "$source" --format json >shown
        assert_equal "$(jq -r '[.series[].rss_bytes / 1048576] | unique | join(" ")' shown)" \
            '0 256 768 1024'
        assert_equal "$(jq -r '.series[-1] | "\(.offset_ms) \(.cpu_time_ms)"' shown)" '3334 2500'
        assert_contains "$(jq -r .snapshot shown)" 'waiting for input'
    done
}
