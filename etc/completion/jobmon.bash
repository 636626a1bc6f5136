# Completion of jobmon for bash-completion 2. Commands, options and their choices are read from
# jobmon's help and columns from --list-columns, so a new one needs no change here.

# shellcheck disable=SC2154 # _init_completion sets cur, prev, words and cword

# _jobmon_offer PREFIX SUFFIX WORD...: unlike `compgen -W`, this expands nothing in the words.
_jobmon_offer() {
    local word
    for word in "${@:3}"; do
        [[ $1$word$2 != "$cur"* ]] || COMPREPLY+=("$1$word$2")
    done
}

# Sets `operands`, and for each option the name of its value in `values`.
_jobmon_read_help() {
    local line option='^  (--[a-z-]+)( ([^ ]+))?'
    while IFS= read -r line && [[ $line != Example* ]]; do
        if [[ $line == Usage:* ]]; then
            operands=${line#*'[OPTION...]'}
        elif [[ $line =~ $option ]]; then
            values[${BASH_REMATCH[1]}]=${BASH_REMATCH[3]}
        fi
    done < <("$program" "${words[1]}" --help 2>/dev/null)
}

# Notes in `given` the options before the cursor. Sets `pending` to the option whose value is being
# typed, and `rest` to the index of the word from which on there are no more options.
_jobmon_read_line() {
    local i word
    for ((i = 2; i < cword; i++)); do
        word=${words[i]}
        if [[ $pending ]]; then
            given[$pending]=$word pending=
        elif [[ $word == -- ]]; then
            rest=$((i + 1))
            return
        elif [[ $word == --*=* ]]; then
            given[${word%%=*}]=${word#*=}
        elif [[ $word == -* ]]; then
            [[ ! ${values[$word]-} ]] || pending=$word
        elif [[ $operands == *COMMAND* ]]; then
            rest=$i
            return
        fi
    done
    [[ $pending || $split == false ]] || pending=$prev
}

# _jobmon_columns COMMAND [OPTION...]: sets `names`.
_jobmon_columns() {
    mapfile -t -s 1 names < <("$program" "$@" --list-columns --format csv 2>/dev/null)
    names=("${names[@]%%,*}")
}

# _jobmon_list SIGN WORD...: the last item of a list, which may start with SIGN.
_jobmon_list() {
    local last=${cur##*,}
    local before=${cur%"$last"}
    [[ $last != "$1"* ]] || before+=$1
    _jobmon_offer "$before" '' "${@:2}"
    [[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace
}

# _jobmon_recent COLUMN: its values in the latest jobs. Other users may have chosen them, so only
# those that need no quotes are offered.
_jobmon_recent() {
    local option value source=()
    for option in --config --database; do
        value=${given[$option]-}
        [[ ! $value ]] || source+=("$option" "${value/#\~\//$HOME/}")
    done
    mapfile -t -s 1 names < <(timeout 2 "$program" report "${source[@]}" --format csv \
        --columns "$1" --limit 200 2>/dev/null </dev/null | grep -x '[[:alnum:]_./+-]\+')
    _jobmon_offer '' '' "${names[@]}"
}

_jobmon_value() {
    local column
    case "$pending ${values[$pending]-}" in
    *'|'*)
        IFS='|' read -ra names <<<"${values[$pending]}"
        _jobmon_offer '' '' "${names[@]}"
        ;;
    '--columns '*)
        _jobmon_columns "${words[1]}" ${given[--by]:+--by "${given[--by]}"}
        _jobmon_list + all "${names[@]}"
        ;;
    '--sort '*)
        _jobmon_columns "${words[1]}" ${given[--by]:+--by "${given[--by]}"}
        _jobmon_list - "${names[@]}"
        ;;
    '--by '*)
        _jobmon_columns report
        _jobmon_list '' day tag: "${names[@]}"
        ;;
    '--name '* | '--job-id '* | '--user '* | '--host '* | '--workflow '*)
        column=${pending#--}
        _jobmon_recent "${column/-/_}"
        ;;
    *' DIR') _filedir -d ;;
    *' FILE') _filedir ;;
    *' PID') _pids ;;
    *' BOOLEAN') _jobmon_offer '' '' true false ;;
    esac
}

_jobmon_operand() {
    case $operands in
    *COMMAND*) _command_offset "${rest:-$cword}" ;;
    *PATH*) _filedir ;;
    *JOB*)
        _jobmon_recent job_id
        _filedir -d
        ;;
    *KEY=*)
        _jobmon_columns report
        _jobmon_offer '' = day "${names[@]}"
        _jobmon_offer '' : tag
        compopt -o nospace
        ;;
    *) _jobmon_offer '' '' "${!values[@]}" ;;
    esac
}

_jobmon() {
    local cur prev words cword split
    _init_completion -s -n : || return
    local program=${words[0]/#\~\//$HOME/} operands='' pending='' rest='' names=()
    local -A values=() given=()

    if ((cword == 1)) || [[ $cword == 2 && $prev == help ]]; then
        mapfile -t names < <("$program" --help 2>/dev/null |
            sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')
        [[ $cword$cur != 1-* ]] || names=(--help --version)
        _jobmon_offer '' '' "${names[@]}"
        return
    fi
    _jobmon_read_help
    _jobmon_read_line
    if [[ $pending ]]; then
        _jobmon_value
    elif [[ $cur == -* && ! $rest ]]; then
        _jobmon_offer '' '' "${!values[@]}"
    else
        _jobmon_operand
    fi
    __ltrim_colon_completions "$cur"
}

complete -F _jobmon jobmon
