# shellcheck shell=bash disable=SC2016 # the job scripts expand their own variables
# Programs in a real cgroup: shared pages, spikes, and the victim of an OOM kill.

layouts v1 v2

setup() {
    local name
    for name in pool loner ranks; do ln -s "$(command -v workload)" "$name"; done
}

# program NAME COLUMNS
program() {
    jobmon report --parts program --format csv --columns "name,$2" | sed -n "s/^$1,//p"
}

# in_job SCRIPT: it can call `settled NAME MIB`, which waits until the parts show that much.
in_job() {
    in_cgroup /job bash -c 'mkfifo never; exec 9<>never
        settled() {
            local key value name bytes=0
            while ((bytes >> 20 < $2 && SECONDS < 120)) && ! read -ru9 -t0.3; do
                [[ -e job/jobmon.parts ]] && while read -r key value; do
                    [[ $key == name ]] && name=$value
                    [[ $key == max_rss_bytes && $name == "$1" ]] && bytes=$value
                done <job/jobmon.parts
            done
        }
        jobmon start --dir job --interval 200ms
        '"$1"'
        jobmon stop --dir job --exit-status 0'
    jobmon load job
}

test_shared_pages_count_once() {
    cgroup_create /job memory=512M
    in_job './pool hold 60M children 3 10M wait-for go &
        ./ranks share 40M hold 20M children 2 1M wait-for go &
        settled pool 86; settled ranks 58; touch go; wait'
    assert_between "$(program pool max_rss_bytes)" 86*MiB 98*MiB
    assert_between "$(program ranks max_rss_bytes)" 58*MiB 70*MiB
    assert_equal "$(program pool processes) $(program ranks processes)" '4 3'
    assert_equal "$(sqlite3 "$JOBMON_DATABASE" "SELECT sum(p.cpu_time_ms) - j.cpu_time_ms, sum(rss_at_peak_bytes) - j.max_rss_bytes
        FROM jobs j JOIN job_parts p USING (row_id) WHERE kind = 'program'")" '0|0'
}

test_a_spike_that_no_poll_saw_goes_to_its_program() {
    cgroup_create /job memory=512M
    in_job './pool hold 30M wait-for end &
        ./loner hold 20M wait-for go spike 120M 1ms touch spiked wait-for end &
        settled pool 29; settled loner 19
        monitor=$(sed -n "s/^monitor.pid //p" job/jobmon.record)
        kill -STOP "$monitor"; touch go
        until [[ -e spiked ]]; do sleep 0.1; done
        kill -CONT "$monitor"; settled loner 100; touch end; wait'
    assert_between "$(program loner max_rss_bytes)" 132*MiB 148*MiB
    assert_between "$(program loner rss_at_peak_bytes)" 132*MiB 148*MiB
    assert_between "$(program pool rss_at_peak_bytes)" 28*MiB 38*MiB
}

test_the_killed_program_is_named_and_a_bystander_is_not() {
    cgroup_create /job memory=128M
    # While its victim dies slowly, the kernel can kill a second process. So only one may be killed.
    echo -1000 >/proc/self/oom_score_adj
    in_job './pool hold 25M wait-for end &
        settled pool 24
        (echo 0 >/proc/self/oom_score_adj; exec ./loner hold 85M wait-for go hold 200M) &
        settled loner 80; touch go; wait $!; touch end; wait'
    assert_matches "$(program loner oom_kills,probable_oom_kills)" '^(1,|,1)$'
    assert_equal "$(program pool oom_kills,probable_oom_kills)" ,
    assert_between "$(program pool rss_at_oom_bytes)" 20*MiB 33*MiB
    assert_between "$(program loner rss_at_oom_bytes)" 80*MiB 110*MiB
}
