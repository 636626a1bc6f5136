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

# real_nvml current|470|sdk: make later commands load NVIDIA's own library, or with sdk its stub.
real_nvml() {
    export LD_LIBRARY_PATH=$ROOT/.cache/nvidia/$1
    [[ -e $LD_LIBRARY_PATH ]] || fail "$LD_LIBRARY_PATH is missing: run tools/fetch-nvidia"
}
