# GPUs for bats and guest tests.

# fake_nvml [470|bare]: make later commands load the fake NVML, or one that lacks functions.
fake_nvml() {
    local library=$BUILD/tests/nvml/fake-nvml${1:+-$1}.so
    [[ -e $library ]] || fail "$library is not built: run tools/fetch-nvidia, then meson again"
    mkdir -p "$SCRATCH/nvml"
    ln -sf "$library" "$SCRATCH/nvml/libnvidia-ml.so.1"
    export LD_LIBRARY_PATH=$SCRATCH/nvml FAKE_NVML=$SCRATCH/nvml/script
}

# set_gpus LINE...: what it shows from now on. tests/nvml/script.h describes the lines.
set_gpus() {
    printf '%s\n' "$@" >"$FAKE_NVML.new"
    mv "$FAKE_NVML.new" "$FAKE_NVML"
}

# with_real_nvml current|470|sdk COMMAND...: run it with NVIDIA's own library, or with sdk its stub.
# Root gives up its powers first, or the library would create /dev/nvidiactl on this machine.
with_real_nvml() {
    local folder=$ROOT/.cache/nvidia/$1 powerless=()
    [[ -e $folder ]] || fail "$folder is missing: run tools/fetch-nvidia" || return
    ((EUID != 0)) || powerless=(setpriv --bounding-set=-all --inh-caps=-all)
    LD_LIBRARY_PATH=$folder "${powerless[@]}" "${@:2}"
}

# recorded COLUMN: print it from the record in the folder `job`. It fails if that is unknown.
recorded() {
    local name value
    [[ -e job/jobmon.record ]] || return
    while read -r name value; do
        [[ $name != "$1" ]] || { echo "$value" && return; }
    done <job/jobmon.record
    return 1
}

# recorded_at_least COLUMN NUMBER
recorded_at_least() {
    local value
    value=$(recorded "$1") && ((value >= $2))
}
