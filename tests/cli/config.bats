# Settings: where they come from, how bad ones are met, and `jobmon config`.
load helpers

# setting KEY [OPTION...]
setting() {
    local key=$1
    shift
    jobmon config "$@" | sed -n "s/^$key = //p"
}

user_config() {
    mkdir -p "$XDG_CONFIG_HOME/jobmon"
    printf '%s\n' "$@" >"$XDG_CONFIG_HOME/jobmon/jobmon.conf"
}

@test "the defaults" {
    run -0 jobmon config
    assert_equal "$output" "cgroup_root = ''
cgroup_parent = ''
interval = 1s
spool_dir = $SPOOL
database = $DATABASE
user_databases = ''
stall_after = 10m
on_stall = ''
on_stall_timeout = 30s
stall_command_lines = false
summary = false
gpu = auto"
    assert_equal "$(XDG_STATE_HOME=relative setting database)" "$HOME/.local/state/jobmon/jobmon.db"
}

@test "a flag beats a variable, which beats the user's file, which beats the site's" {
    mkdir -p prefix/bin prefix/etc
    cp "$BUILD/jobmon" prefix/bin
    printf '%s = 1m\n' interval stall_after on_stall_timeout on_stall >prefix/etc/jobmon.conf
    user_config '# mine' 'interval = 2m' 'stall_after = 2m' 'on_stall_timeout = 2m'
    JOBMON_INTERVAL=3m JOBMON_STALL_AFTER=3m JOBMON_ON_STALL_TIMEOUT='' \
        run -0 prefix/bin/jobmon config --verbose --interval 4m
    assert_contains "$output" 'interval = 4m  # --interval'
    assert_contains "$output" 'stall_after = 3m  # JOBMON_STALL_AFTER'
    assert_contains "$output" "on_stall_timeout = 2m  # $XDG_CONFIG_HOME/jobmon/jobmon.conf:4"
    assert_matches "$output" "on_stall = '1m'  # /[^#]*/prefix/etc/jobmon.conf:4"
    assert_contains "$output" 'stall_command_lines = false  # default'

    echo 'interval = 5m' >other.conf
    JOBMON_CONFIG=other.conf run -0 prefix/bin/jobmon config
    assert_contains "$output" 'interval = 5m'
    assert_equal "$(grep -c -e '= 2m' -e 1m <<<"$output")" 0
    assert_equal "$(JOBMON_CONFIG=missing setting interval --config other.conf)" 5m
}

@test "every key has its flag and its variable, and is in the man page and the shipped file" {
    local key _ value
    while read -r key _; do
        case $key in
        interval | stall_after | on_stall_timeout) value=77s ;;
        stall_command_lines | summary) value=true ;;
        gpu) value=off ;;
        *) value=/somewhere/%u ;;
        esac
        assert_contains "$(setting "$key" "--${key//_/-}=$value")" "$value"
        assert_contains "$(env "JOBMON_${key^^}=$value" jobmon config | grep "^$key ")" "$value"
        grep -q "^\*$key\* = " "$ROOT/man/jobmon.conf.5.scd"
        grep -q "^#$key = " "$ROOT/etc/jobmon.conf"
    done < <(jobmon config)
}

@test "the shipped file changes nothing, and its lines show the true defaults" {
    assert_equal "$(jobmon config --config "$ROOT/etc/jobmon.conf")" "$(jobmon config)"
    sed 's/^#\([a-z]\)/\1/' "$ROOT/etc/jobmon.conf" >all.conf
    assert_equal "$(jobmon config --config all.conf --on-stall= --cgroup-root= --cgroup-parent= --user-databases=)" \
        "$(jobmon config)"
}

@test "the output is a config file that gives the same settings" {
    jobmon config --verbose --interval 1.5 --spool-dir 'my #1/%u' \
        --on-stall $'echo "$x" \'y\' # z\n\e[0m' >saved.conf
    cd /
    run -0 jobmon config --config "$SCRATCH/saved.conf" --format csv
    assert_contains "$output" 'interval,1500ms,'
    assert_contains "$output" '/work/my #1/%u,'
    assert_equal "$(jobmon config --config "$SCRATCH/saved.conf")" \
        "$(sed 's/  # [^#]*$//' "$SCRATCH/saved.conf")"
    refute grep -q $'\e' "$SCRATCH/saved.conf"
}

@test "a file from Windows gives the same settings" {
    printf '%s\n' '# site' 'interval = 2s' 'database = /data/jobs é.db' >plain.conf
    printf '\xef\xbb\xbf# site\r\n INTERVAL="2s" \r\nDatabase = “/data/jobs é.db”\r\n' >bom.conf
    sed 's/$/\r/' plain.conf | iconv -f UTF-8 -t UTF-16 >wide.conf
    run -0 jobmon config --config plain.conf
    assert_contains "$output" "database = '/data/jobs é.db'"
    assert_equal "$(jobmon config --config bom.conf)" "$output"
    assert_equal "$(jobmon config --config wide.conf)" "$output"
}

@test "a bad line or variable fails a report, with its place and cause" {
    user_config '# one' '# two' 'intervall = 2s' 'stall_after = soon'
    JOBMON_INTERVAL=0 run -1 --separate-stderr jobmon report
    assert_equal "$output" ''
    # shellcheck disable=SC2154 # set by bats
    assert_contains "$stderr" "jobmon.conf:3: unknown key 'intervall'; did you mean 'interval'?"
    assert_contains "$stderr" "jobmon.conf:4: stall_after: 'soon' is not a time"
    assert_contains "$stderr" "JOBMON_INTERVAL: '0' is shorter than 1ms"
    run -2 jobmon config --config /dev/null --interval soon
}

@test "start warns of a bad line and uses the others" {
    fake_sysroot v2 /job
    user_config 'colour = red' 'spool_dir = ~/elsewhere'
    run -0 jobmon start --sysroot "$SYSROOT" --source cgroup --pid $$
    assert_contains "$output" "warning: $XDG_CONFIG_HOME/jobmon/jobmon.conf:1: unknown key"
    [[ $(find "$HOME/elsewhere" -name max_rss) ]]
}

@test "what is no config file neither hangs nor fails start" {
    fake_sysroot v2 /job
    mkfifo fifo
    mkdir folder
    truncate -s 100G huge
    head -c 100000 "$BUILD/jobmon" >binary
    local file number=0
    for file in fifo folder /dev/zero huge binary missing; do
        run -1 timeout 60 jobmon config --config "$file"
        assert_contains "$output" "jobmon: $file:"
        ((${#lines[@]} <= 22))
        run -0 timeout 60 jobmon start --config "$file" --sysroot "$SYSROOT" --source cgroup \
            --pid $$ --dir "job$((++number))"
        assert_contains "$output" "warning: $file:"
        [[ -s job$number/max_rss ]]
    done
}

@test "files give what they gave in version 0.1.0" {
    local file expected actual count=0
    while IFS=$'\t' read -r file expected; do
        printf %b "$file" >x.conf
        actual=$(env -u XDG_STATE_HOME HOME=/home/ann A=/v jobmon config --verbose --config x.conf 2>&1 |
            grep -av '# default$')
        assert_equal "${actual//"$(pwd -P)"//site}" "$(printf %b "$expected")" "$file"
        count=$((count + 1))
    done < <(sed 1,3d "$ROOT/tests/data/config-0.1.0.tsv")
    ((count > 100))
}

@test "without libconfuse's parser a file has no effect" {
    printf '%s\n' 'interval = 5s' "database: '/a'" 'finding oom { enabled = false }' >x.conf
    assert_equal "$(diff <(jobmon config --config x.conf) <(jobmon config) | grep -c '^<')" 5
    run -0 jobmon-no-parser config --config x.conf
    assert_equal "$output" "$(jobmon config)"
}

@test "the user's section overrides the site's key by key, and all is printed" {
    mkdir -p prefix/bin prefix/etc
    cp "$BUILD/jobmon" prefix/bin
    printf '%s\n' 'finding idle-cpus {' '  enabled = no' '  threshold = 0.5' '}' \
        'finding oom { enabled = off }' >prefix/etc/jobmon.conf
    user_config 'finding idle-cpus { enabled = YES }'
    prefix/bin/jobmon config >plain.conf
    assert_equal "$(cat plain.conf)" "$(jobmon config --config /dev/null)
finding idle-cpus {
    enabled = true
    threshold = 0.5
}
finding oom {
    enabled = false
}"
    prefix/bin/jobmon config --verbose >verbose.conf
    assert_equal "$(jobmon config --config verbose.conf)" "$(<plain.conf)"
    run -0 prefix/bin/jobmon config --format csv
    assert_contains "$output" "finding.idle-cpus.enabled,true,$XDG_CONFIG_HOME/jobmon/jobmon.conf:1"
    assert_matches "$output" 'finding.idle-cpus.threshold,0.5,/[^,]*/prefix/etc/jobmon.conf:3'
    assert_equal "$(prefix/bin/jobmon config --format json | jq -c '.[-1] | [.key, .value]')" \
        '["finding.oom.enabled","false"]'
}

@test "a file from a later version fails a report, but start uses all that it knows" {
    fake_sysroot v2 /job
    user_config 'later x {' '  spool_dir = /nowhere' '}' 'finding later { enabled = false }' \
        'finding oom { later = {1, 2} }' 'spool_dir = ~/elsewhere'
    run -1 jobmon report
    run -0 jobmon start --sysroot "$SYSROOT" --source cgroup --pid $$
    assert_contains "$output" "jobmon.conf:1: unknown section 'later'"
    assert_contains "$output" "jobmon.conf:4: finding: unknown kind 'later'"
    assert_contains "$output" "jobmon.conf:5: finding oom: unknown key 'later'"
    [[ $(find "$HOME/elsewhere" -name max_rss) ]]
}
