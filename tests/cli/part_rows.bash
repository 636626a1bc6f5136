# Reading a job's parts, for the tests of phases and steps.

# parts FOLDER KIND COLUMNS: a line for each part, with the columns joined by commas.
parts() {
    jobmon show "$1" --format json |
        jq -r --arg kind "$2" "(.parts // [])[] | select(.kind == \$kind) | [.${3//,/,.}] | map(. // \"\") | join(\",\")"
}

# part FOLDER KIND NAME COLUMN
part() {
    jobmon show "$1" --format json |
        jq -r --arg kind "$2" --arg name "$3" ".parts[] | select(.kind == \$kind and .name == \$name) | .$4"
}

# spans_of FOLDER NAME: how many the file lists for that part.
spans_of() {
    awk -v name="$2" '/^name / { mine = $2 == name } mine && /^span / { count++ } END { print count + 0 }' "$1/jobmon.parts"
}
