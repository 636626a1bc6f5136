# The packages that build.bats left, on a real machine. Run with tests/guest/run.
layouts v2

setup() {
    mkdir bin
    ln -s "$(command -v workload)" bin
    PATH=$SCRATCH/bin:/usr/sbin:/usr/bin
    cgroup_create /job
}

# check_main_job USER COMMAND_PREFIX...
check_main_job() {
    local row
    row=$(in_cgroup /job "${@:2}" "$ROOT/tests/package/main-job.sh")
    assert_equal "${row%,*}" "packaged,succeeded,$1"
    assert_between "${row##*,}" 40*MiB 50*MiB
}

test_the_deb_installs_and_runs_the_main_job_and_its_timers_commands() {
    # Reading the file list of every installed package would take a minute.
    mkdir -p dpkg/{info,updates}
    cp /var/lib/dpkg/status dpkg
    echo 1 >dpkg/info/format
    dpkg --admindir "$PWD/dpkg" --no-triggers --install "$BUILD"/packages/jobmon_*.deb 2>&1 |
        grep -v 'files list file'
    refute compgen -G '/etc/systemd/system/*/jobmon-*'
    check_main_job root

    local unit folders=(spool/*)
    for unit in /lib/systemd/system/jobmon-{load,prune}.service; do
        [[ -e ${folders[0]} ]]
        KEEP_FOR=1ms bash -c "$(sed -n 's/^ExecStart=//p' "$unit")"
    done
    refute test -e "${folders[0]}"
    dpkg --admindir "$PWD/dpkg" --no-triggers --purge jobmon >/dev/null 2>&1
    refute test -e /usr/bin/jobmon
}

# extrausers stands in for LDAP: both are modules that a static executable cannot load.
test_the_static_build_names_a_user_who_is_not_in_etc_passwd() {
    mkdir -p /var/lib/extrausers home
    echo "remote:x:5678:5678::$SCRATCH/home:/bin/sh" >/var/lib/extrausers/passwd
    echo 'passwd: files extrausers' >/etc/nsswitch.conf
    chown 5678 home
    cp "$BUILD/packages/jobmon-static" bin/jobmon
    check_main_job remote setpriv --reuid 5678 --regid 5678 --clear-groups env -i PATH="$PATH"
    [[ -e home/.local/state/jobmon/jobmon.db ]]
}

test_systemd_accepts_the_timers() {
    local complaints
    complaints=$(systemd-analyze verify --man=no "$ROOT"/etc/systemd/jobmon-* 2>&1)
    refute_contains "$complaints" jobmon-
}
