# What /proc does not show of a job. The guest tests have hidepid.
load helpers

# children COUNT CPU_MS [STEP]: prints the scope of a job whose children run one after another.
children() {
    local steps
    read -ra steps <<<"$(printf "child $2 %.0s" $(seq "$1"))"
    rm -rf job
    # shellcheck disable=SC2016 # for the job's shell
    bash -c 'jobmon start --source proc --interval 250ms --dir job; odd-workload "$@"
        jobmon stop --dir job' - "${@:3}" "${steps[@]}"
    jobmon show --format json ./job | jq -r .scope
}

@test "through /proc, children whose CPU time nobody inherits make the job partial" {
    assert_equal "$(children 200 10 ignore-children)" partial
    assert_equal "$(children 12 200 no-zombies)" partial
    assert_equal "$(children 12 100)" job
    assert_equal "$(children 0 0 ignore-children sleep 500)" job
}
