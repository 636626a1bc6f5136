# A Grid Engine cluster of one host, on loopback. It has the queue all.q and the
# environments smp and mpi.

export SGE_ROOT=/var/lib/gridengine SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445
# The programs in /usr/bin are wrappers around these, which take seconds under emulation.
GRIDENGINE_BIN=/usr/lib/gridengine

gridengine_up() {
    local share=/usr/share/gridengine spool=/var/spool/gridengine common=$SGE_ROOT/$SGE_CELL/common
    local PATH=$GRIDENGINE_BIN:$PATH
    mkdir -p "$common" "$spool"/{qmaster/job_scripts,spooldb,execd} /run/gridengine
    cd "$spool" || return
    echo localhost >"$common/act_qmaster"
    sed "s/^admin_user.*/admin_user none/; s#^binary_path.*#binary_path $SGE_ROOT/bin#" \
        "$share/default-bootstrap" >"$common/bootstrap"
    sed 's/^load_report_time.*/load_report_time 0:0:2/; s#^mailer.*#mailer /bin/true#
        s/^login_shells.*/login_shells none/' "$share/default-configuration" >global
    spoolinit berkeleydb libspoolb "$spool/spooldb" init
    spooldefaults configuration global
    spooldefaults complexes "$share/util/resources/centry"
    spooldefaults usersets "$share/util/resources/usersets"
    spooldefaults managers root

    sge_qmaster
    WAIT_STEP_SECONDS=0.5 wait_for qconf -as localhost
    qconf -ssconf | sed 's/^schedule_interval.*/schedule_interval 0:0:1/' >scheduler
    qconf -Msconf scheduler
    sge_execd
    # shellcheck disable=SC2016 # Grid Engine's own word
    printf '%s\n' 'pe_name smp' 'slots 99' 'user_lists NONE' 'xuser_lists NONE' 'qsort_args NONE' \
        'start_proc_args NONE' 'stop_proc_args NONE' 'allocation_rule $pe_slots' 'urgency_slots min' \
        'control_slaves TRUE' 'job_is_first_task TRUE' 'accounting_summary FALSE' >environment
    qconf -Ap environment
    sed -i 's/^pe_name.*/pe_name mpi/' environment
    qconf -Ap environment
    qconf -sq | sed 's/^qname.*/qname all.q/; s/^hostlist.*/hostlist localhost/; s/^slots.*/slots 32/
        s/^pe_list.*/pe_list smp mpi/; s/^load_thresholds.*/load_thresholds NONE/
        s#^shell  *.*#shell /bin/bash#' >queue
    qconf -Aq queue
}

gridengine_is_idle() {
    [[ ! $("$GRIDENGINE_BIN/qstat" -u '*') ]]
}
