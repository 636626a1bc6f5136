# Thousands of starts and stops, each under a burst of signals.

load ../cli/helpers
load torment

@test "a storm of signals at start-up and shutdown never hangs, and leaves no monitor" {
    TRIALS=2000 survives 2000 storm none
    no_monitor_left
    # A signal can end a command before it has left a monitor, but many must have got that far.
    jobmon load --quiet spools
    assert_between "$(sqlite3 "$DATABASE" 'SELECT count(*) FROM records')" 200 2000 monitors
}
