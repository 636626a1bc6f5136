# For the tests that use `torment`. Run it without arguments to see how to repeat one trial.

# survives LEAST_TRIALS ARGUMENT...: the bound shows that the faults really were injected.
survives() {
    run "$BUILD/tests/faults/torment" "${@:2}"
    assert_status 0
    assert_between "$output" "$1" 100000 trials
    echo "# $output trials: ${*:2:2}" >&3
}
