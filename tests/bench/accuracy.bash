# Runs a workload under jobmon, prmon and GNU time at once, and prints what each made of it.

# accuracy_script INTERVAL COMMAND: the text of such a job.
accuracy_script() {
    echo "set -e; rm -rf job time prmon.json; jobmon start --dir job --interval $1"
    echo "prmon -i 1 -m -s -d nvidiamon -d netmon -l error -- time -o time -f '%M %U %S' $2"
    echo 'jobmon stop --dir job'
}

# print_figures LABEL
print_figures() {
    printf '%-36s MiB: jobmon %3d, prmon %3d, time %3d; CPU s: jobmon %.1f, prmon %d, time %.1f\n' \
        "$1" "$((($(<job/max_rss) + MiB / 2) / MiB))" \
        "$(jq '.Max.pss / 1024 | round' prmon.json)" "$(awk '{ printf "%.0f", $1 / 1024 }' time)" \
        "$(<job/cpu_time)e-3" "$(jq '.Max.utime + .Max.stime' prmon.json)" \
        "$(awk '{ print $2 + $3 }' time)"
}
