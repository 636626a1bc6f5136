# Tests take what users paste from the manual itself.

# recipe HEADING NUMBER [PAGE]: print that block of code below a heading of docs/PAGE.md.
recipe() {
    awk -v heading="$1" -v wanted="$2" '
        /^```/ { is_code = !is_code; count += is_code; next }
        !is_code && /^#/ { sub(/^#+ /, ""); is_here = $0 == heading; count = 0 }
        is_code && is_here && count == wanted { print; found = 1 }
        END { exit !found }' "$ROOT/docs/${3:-recipes}.md"
}
