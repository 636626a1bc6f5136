# The column `family`, and the config file's sections that fill it.

load helpers

load_names() {
    local id=0 name
    {
        echo 'JobID|JobName|State|Elapsed|Start'
        for name; do echo "$((++id))|$name|COMPLETED|00:10:00|2026-01-01T00:00:0$id"; done
    } | jobmon load --quiet --from sacct -
}

families() {
    jobmon report --format csv --columns family --sort "${1:-job_id}" "${@:2}" | tail -n +2 | xargs
}

@test "a Nextflow job's family is its process, and any other job's is its name" {
    load_names 'nf-TRIM_(s1)' 'nf-TRIM_(a_(b))' nf-RNA_MULTIQC nf-core/rnaseq 'nf-(x)' md-1
    assert_equal "$(families)" 'TRIM TRIM RNA_MULTIQC nf-core/rnaseq nf-(x) md-1'
}

@test "sections apply to jobs that are loaded, the first that matches, and not over an engine" {
    load_names md-1 prod_2 other 'nf-TRIM_(s1)' md-x
    cat >families.conf <<'END'
family zz { names = {"gone"} }
family all { names = {"md-*", "nf-*"} }
family zz { names = {"md-[0-9]", "prod_*"} }
END
    assert_equal "$(families job_id --config families.conf)" 'zz zz other TRIM all'
    assert_equal "$(families family --config families.conf)" 'TRIM all other zz zz'
    assert_equal "$(jobmon show 2 --config families.conf --format json | jq -r .family)" zz
    assert_equal "$(families)" 'md-1 prod_2 other TRIM md-x'
}

@test "a family without a name is refused with its line" {
    printf '\nfamily "" { names = {a} }\n' >families.conf
    run jobmon config --config families.conf
    assert_status 1
    assert_matches "$output" "families.conf:2: .*a family's name has 1 to"
}
