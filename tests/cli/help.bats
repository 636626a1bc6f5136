#!/usr/bin/env bats
# Help, the man pages and completion say what the program does, and nothing else.

load helpers

PAGE=$ROOT/man/jobmon.1.scd

commands() {
    jobmon --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

# The options in the help on stdin, each with the name of its value.
options_in_help() {
    sed -nE '/^Example/q; s/^  (--[a-z-]+( [^ ]+)?).*/\1/p'
}

# section PAGE TITLE: the source below that heading, up to the next of any level.
section() {
    awk -v title="$2" '/^#+ / { sub(/^#+ /, ""); inside = tolower($0) == tolower(title); next }
                       inside' "$1"
}

# entries PAGE TITLE: the terms that the section defines, without their markup.
entries() {
    section "$@" | awk '/^\t/ && previous ~ /^\*/ { print previous } { previous = $0 }' |
        sed -E 's/\*//g; s/([^A-Z])_([A-Z]+)_/\1\2/g; s/, /\n/g'
}

# assert_same_set DOCUMENTED REAL WHAT: of words or lines, and not empty.
assert_same_set() {
    local difference
    [[ $2 ]] || fail "found no $3"
    difference=$(diff <(sort -u <<<"$1") <(sort -u <<<"$2")) ||
        fail "$3 (<: only documented or offered; >: only in the program):"$'\n'"$difference"
}

listed_columns() {
    jobmon "$@" --list-columns --format csv | sed 1d | cut -d, -f1
}

csv_header() {
    jobmon "$@" --format csv | sed -n '1s/,/\n/gp'
}

settings() {
    jobmon config --format csv | sed 1d | cut -d, -f1
}

# Type each LINE and a tab into a real shell, and print the line with every match inserted.
# complete_in SHELL LINE...
complete_in() {
    local line steps=('expect:ready> ') start=(bash --noprofile --rcfile "$HOME/rc" -i)
    cat >"$HOME/rc" <<'END'
PS1='ready> '
note() { printf '%s\n' "$*" >>"$HOME/lines"; echo noted; }
if [[ $BASH_VERSION ]]; then
    source /usr/share/bash-completion/bash_completion
    source "$COMPLETION/jobmon.bash"
    bind '"\t": insert-completions'
else
    fpath=("$COMPLETION" $fpath)
    autoload -U compinit && compinit -u -D
    zle -C all complete-word _generic
    zstyle ':completion:all:*' completer _all_matches _complete
    zstyle ':completion:all:*' insert true
    bindkey -e && bindkey '\t' all
fi
END
    if [[ $1 == zsh ]]; then
        cp "$HOME/rc" "$HOME/.zshrc"
        start=(zsh --no-global-rcs -i)
    fi
    for line in "${@:2}"; do
        steps+=("send:$line"'\t\x01note \n' expect:noted 'expect:ready> ')
    done
    rm -f "$HOME/lines"
    COMPLETION=$ROOT/etc/completion ZDOTDIR=$HOME INPUTRC=/dev/null TERM=xterm \
        python3 "$ROOT/tests/support/on_terminal.py" "${steps[@]}" 'send:exit\n' -- \
        "${start[@]}" >"$HOME/screen"
    cat "$HOME/lines"
}

# check_offers SHELL LINE EXPECTED [LINE EXPECTED]...: EXPECTED is what the line's last word can
# become, separated by spaces or newlines. A final comma or equals sign does not count.
check_offers() {
    local shell=$1 typed=() expected=() results i offered
    shift
    while (($#)); do
        typed+=("$1") expected+=("$2")
        shift 2
    done
    mapfile -t results < <(complete_in "$shell" "${typed[@]}")
    assert_equal "${#results[@]}" "${#typed[@]}" "lines from $shell"
    for i in "${!typed[@]}"; do
        offered=$(tr ' ' '\n' <<<"${results[i]#"${typed[i]% *} "}" | sed 's|[,=/]$||')
        assert_same_set "$offered" "${expected[i]// /$'\n'}" "matches of '${typed[i]}' in $shell"
    done
}

check_commands_and_options() {
    local command option value cases=('jobmon ' "$(commands)" 'jobmon help ' "$(commands)")
    for command in $(commands); do
        jobmon "$command" --help | options_in_help >options
        cases+=("jobmon $command --" "$(cut -d' ' -f1 options)")
        while read -r option value; do
            [[ $value != *'|'* ]] || cases+=("jobmon $command $option " "${value//|/ }")
        done <options
    done
    check_offers "$1" "${cases[@]}" 'jobmon --v' --version
}

check_values() {
    mkdir folder
    touch file
    jobmon run --quiet --job-id 4711 --name model -- true
    # shellcheck disable=SC2016 # a name that a careless script would run
    jobmon run --quiet --job-id 4712 --name '$(touch expanded)' -- true
    jobmon load --quiet --database "$HOME/other.db"
    jobmon load --quiet
    jobmon run --quiet --job-id 4713 --name newer -- true
    jobmon load --quiet --database "$HOME/other.db"
    check_offers "$1" \
        'jobmon report --columns ' "all $(listed_columns report)" \
        'jobmon top --sort ' "$(listed_columns top)" \
        'jobmon report --by name --sort ' "$(listed_columns report --by name)" \
        'jobmon report --by ' "day tag: $(listed_columns report)" \
        'jobmon report --columns +hos' +host \
        'jobmon report --sort name,-wall' name,-wall_ms \
        'jobmon report --format=cs' --format=csv \
        'jobmon report --format=csv --lim' --limit \
        'jobmon compare hos' host \
        'jobmon start --dir f' folder \
        'jobmon start --stall-command-lines ' 'true false' \
        'jobmon report --database fi' file \
        'jobmon load f' 'file folder' \
        'jobmon show 47' '4711 4712' \
        'jobmon report --name ' model \
        "jobmon report --database $HOME/other.db --name " 'model newer' \
        'jobmon run --name a uname' uname \
        'jobmon run -- jobmon doc' doctor \
        'jobmon run jobmon prune --dry' --dry-run
    refute test -e expanded
}

@test "--version is the project's" {
    local version
    version=$(sed -n "s/^ *version: '\(.*\)',$/\1/p" "$ROOT/meson.build")
    run jobmon --version
    assert_status 0
    assert_equal "$output" "jobmon $version"
}

@test "every help fits 80 columns and has an example of its own command" {
    local command
    for command in '' $(commands); do
        run --separate-stderr jobmon ${command:+"$command"} --help
        assert_status 0
        assert_equal "$stderr" '' "stderr of $command --help"
        assert_contains "${output#*$'\nExample:\n'}" "jobmon $command"
        assert_contains "$output" $'\nExample:\n'
        refute grep '.\{81\}' <<<"$output"
        assert_equal "$(jobmon help ${command:+"$command"})" "$output" "jobmon help $command"
        assert_equal "$(jobmon ${command:+"$command"} -h)" "$output" "jobmon $command -h"
    done
}

@test "the examples in help and on the man page use real commands and options" {
    local command arguments count=0
    while read -r _ command arguments; do
        # The parser refuses an unknown option or choice before it looks at --help.
        xargs jobmon "$command" --help <<<"$arguments" >/dev/null ||
            fail "refused: jobmon $command $arguments"
        count=$((count + 1))
    done < <({
        for command in '' $(commands); do
            jobmon ${command:+"$command"} --help | sed '1,/^Example:/d; /^See /d'
        done
        sed -n '/^```/,/^```/p' "$PAGE"
    } | grep -o "jobmon [a-z][^&|>#']*")
    assert_between "$count" 30 1000 examples
}

@test "jobmon(1) has each command with exactly its options and operands" {
    local command help synopsis group documented
    assert_same_set "$(sed -n '/^# COMMANDS/,/^# /s/^## //p' "$PAGE")" "$(commands)" commands
    for command in $(commands); do
        help=$(jobmon "$command" --help)
        synopsis=$(section "$PAGE" "$command" | grep -m1 .)
        documented=$(entries "$PAGE" "$command")
        documented+=$'\n'$(entries "$PAGE" 'common options' | grep -vx -- -h)
        while read -r group; do
            documented+=$'\n'$(entries "$PAGE" "$group")
        done < <(grep -o '[a-z]* options' <<<"$synopsis")
        assert_same_set "$documented" "$(options_in_help <<<"${help%%$'\nSettings'*}")" \
            "options of $command"
        assert_equal "Usage: $(sed -E 's/\[_[a-z]+ options_\] //g; s/[*_]//g' <<<"$synopsis")" \
            "${help%%$'\n'*}" synopsis
    done
}

@test "every setting is on both man pages, in help and in the sample file" {
    local flags
    flags=$(jobmon config --help | sed -n '/^Settings/,$p' | options_in_help)
    assert_same_set "$(cut -d' ' -f1 <<<"$flags")" "$(settings | sed 's/^/--/; s/_/-/g')" flags
    assert_same_set "$(entries "$PAGE" settings)" "$flags" "settings"
    assert_same_set "$(entries "$PAGE" environment | grep ^JOBMON_)" \
        "$({ settings && echo config; } | sed 's/.*/JOBMON_\U&/')" variables
    assert_same_set "$(entries "$ROOT/man/jobmon.conf.5.scd" keys)" \
        "$(sed 's/^--//; s/-/_/g; / /!s/$/ BOOLEAN/; s/ / = /' <<<"$flags")" keys
    assert_same_set "$(sed -n 's/^# *\([a-z_]*\) =.*/\1/p' "$ROOT/etc/jobmon.conf")" "$(settings)" \
        "keys of the sample file"
}

@test "jobmon(1) has exactly the columns of each command" {
    jobmon run --quiet --dir job -- true
    assert_same_set "$(entries "$PAGE" 'job columns')" "$(csv_header report)" "job columns"
    assert_same_set "$(entries "$PAGE" 'group columns')" \
        "$(csv_header report --by day | grep -vx day)" "group columns"
    assert_same_set "$(entries "$PAGE" 'top columns')" "$(listed_columns top)" "top columns"
    assert_same_set "$(entries "$PAGE" 'series columns')" "$(csv_header show job)" "series columns"
    assert_same_set "$(entries "$PAGE" 'suggestion columns')" "$(csv_header suggest)" \
        "suggestion columns"
    assert_same_set "$(entries "$PAGE" 'comparison columns')" "$(csv_header compare --split 1d)" \
        "comparison columns"
}

@test "jobmon(1) has exactly the states, findings, variables of on_stall and files" {
    assert_same_set "$(entries "$PAGE" states)" \
        "$(jobmon report --help | sed -n '/^  --state /{s/.* //; s/|/\n/g; p}')" states
    # No command lists the rest, so they come from their tables in the source.
    assert_same_set "$(entries "$PAGE" findings)" \
        "$(sed -n 's/^ *{"\([a-z-]*\)", ".*/\1/p' "$ROOT/src/analysis/findings/findings.c")" findings
    assert_same_set "$(entries "$PAGE" stalls)" \
        "$(grep -o '"JOBMON_[A-Z_]*"' "$ROOT/src/monitor/stall_report.c" | tr -d '"')" variables
    assert_same_set "$(entries "$PAGE" 'the job folder' | sed 's/-N$/-/')" \
        "$(sed -nE 's/^#define .*_(FILE|PREFIX) "(.*)"/\2/p' "$ROOT/src/spool/files.h")" files
}

@test "the man pages render in 80 columns without a warning" {
    local source
    for source in "$ROOT"/man/*.scd; do
        scdoc <"$source" >page
        run --separate-stderr env MANWIDTH=80 man --warnings=w --local-file page
        assert_status 0
        assert_equal "$stderr" '' "warnings of $source"
        assert_contains "$output" 'SEE ALSO'
        refute grep '.\{81\}' <<<"$output"
    done
}

@test "bash completes every command, option and choice" {
    check_commands_and_options bash
}

@test "zsh completes every command, option and choice" {
    check_commands_and_options zsh
}

@test "bash completes columns, files, jobs and the command of run" {
    check_values bash
}

@test "zsh completes columns, files, jobs and the command of run" {
    check_values zsh
}
