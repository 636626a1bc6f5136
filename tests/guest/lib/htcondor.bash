# An HTCondor pool of one host, on loopback, that gives each job a cgroup.

htcondor_up() {
    echo condor:x:902:902::/var/lib/condor:/bin/false >>/etc/passwd
    echo condor:x:902: >>/etc/group
    install -d -o condor /run/condor /run/lock/condor /var/{log,spool}/condor /var/lib/condor/execute
    cat >/etc/condor/config.d/50-test <<'END'
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = false
ENABLE_IPV6 = false
CONDOR_DEVELOPERS = NONE
CONDOR_DEVELOPERS_COLLECTOR = NONE
MAIL = /bin/true
UID_DOMAIN = localhost
FILESYSTEM_DOMAIN = localhost
TRUST_UID_DOMAIN = true
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = condor@* root@*
ALLOW_NEGOTIATOR = condor@* root@*
ALLOW_ADMINISTRATOR = condor@* root@*
NUM_CPUS = 32
MEMORY = 65536
# Else a job may get the larger slot of one that has just ended, and with it that one's limit.
CLAIM_WORKLIFE = 0

# Each of these would probe the machine, which takes long under emulation.
RUNBENCHMARKS = false
STARTD_DETECT_GPUS =
SINGULARITY =
DOCKER =
JAVA =
ENABLE_URL_TRANSFERS = false
FILETRANSFER_PLUGINS =

NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
UPDATE_INTERVAL = 5
SCHEDD_INTERVAL = 2
SCHEDD_MIN_INTERVAL = 1
PERIODIC_EXPR_INTERVAL = 2
PERIODIC_EXPR_TIMESLICE = 0.5
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
END
    condor_master
    wait_for -t 300 test -s /var/spool/condor/.schedd_address
}

# Every job has ended, or is held for good.
htcondor_is_idle() {
    local jobs
    jobs=$(condor_q -allusers -constraint 'JobStatus != 5 || PeriodicRelease =?= true' -af ClusterId) && [[ ! $jobs ]]
}
