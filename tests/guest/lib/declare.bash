# What a test file can say at its top level. The host reads this to plan the boots.
# shellcheck disable=SC2034 # read by run and main.bash

_layouts='v1 v2' _memory_mb=1024 _time_limit=180 _slurm_nodes=0 _slurm_conf='' _cgroup_conf=''
_kernel='' _release='' _start_system='' _own_guest=''
declare -A _only_on=() _time_limits=()

# layouts v1|v2|hybrid...
layouts() {
    _layouts=$*
}

# only_on 'LAYOUT...' TEST...: other layouts than the file's.
only_on() {
    local name
    for name in "${@:2}"; do _only_on[$name]=$1; done
}

# guest_memory MB: at least this much.
guest_memory() {
    _memory_mb=$1
}

# time_limit SECONDS [TEST...]: for these tests, or for each in the file.
time_limit() {
    local name
    (($# > 1)) || _time_limit=$1
    for name in "${@:2}"; do _time_limits[$name]=$1; done
}

# guest_kernel SERIES: a newer kernel than Debian's usual one, such as 6.12.
guest_kernel() {
    _kernel=$1
}

# guest_release RELEASE: with what tools/packages.txt lists as NAME/RELEASE, in place of the +NAMEs.
guest_release() {
    _release=$1
}

# needs_system FUNCTION: it starts daemons before the file's first test. They stay until the guest ends.
needs_system() {
    _start_system=$1
}

# own_guest: share a boot with no other file.
own_guest() {
    _own_guest=${BASH_SOURCE[1]}
}

# needs_slurm [NODES]
needs_slurm() {
    _slurm_nodes=${1:-1}
}

# slurm_conf LINE...: add to slurm.conf, or replace the line with the same key.
slurm_conf() {
    printf -v _slurm_conf '%s\n' "$_slurm_conf" "$@"
}

# cgroup_conf LINE...: the same for Slurm's cgroup.conf.
cgroup_conf() {
    printf -v _cgroup_conf '%s\n' "$_cgroup_conf" "$@"
}

# Hooks that a file may define again.
before_slurm() { :; }
setup() { :; }
teardown() { :; }
