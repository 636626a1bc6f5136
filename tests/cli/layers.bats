# The #include lines of src/ against src/layers.txt.
load helpers

# forbidden_includes FOLDER: print each line of the sources below it that breaks the table.
forbidden_includes() {
    cd "$1" || return
    find . -name '*.[ch]' -printf '%P\0' | xargs -0 awk '
        NR == FNR {
            if (/^[a-z]/) known[$1]
            if (/^[a-z]/) for (i = 1; i <= NF; i++) { allowed[$1, $i]; if ($i ~ /^</) owned[$i] }
            next
        }
        FNR == 1 {
            layer = FILENAME; sub("/.*", "", layer)
            if (!(layer in known)) print FILENAME ": not in a layer"
        }
        /^[ \t]*#[ \t]*include/ && match($0, /["<].*[">]/) {
            header = substr($0, RSTART, RLENGTH); sub("^<libsmartcols/", "<", header)
            folder = substr(header, 2); sub("/.*", "", folder)
            used = (header in owned) ? header : (folder in known || folder == "..") ? folder : layer
            if (!((layer, used) in allowed)) print FILENAME ":" FNR ": " header
        }' "$ROOT/src/layers.txt"
}

@test "each layer includes only what the table allows" {
    run -0 forbidden_includes "$ROOT/src"
    assert_equal "$output" ''
}

@test "the check catches a higher layer, another layer's library and a way round" {
    mkdir spool
    printf '#include %s\n' '"base/text.h"' '"store/store.h"' '<sqlite3.h>' '"../cli/x.h"' \
        '<sys/stat.h>' >spool/a.c
    run -0 forbidden_includes .
    assert_equal "$output" 'spool/a.c:2: "store/store.h"
spool/a.c:3: <sqlite3.h>
spool/a.c:4: "../cli/x.h"'
}
