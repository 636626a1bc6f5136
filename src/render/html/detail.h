/* A job's findings and series in the page's compact forms. script/jobs.js unpacks them. */
#pragma once

#include "model/finding.h"
#include "model/series.h"
#include "render/html/json.h"

/*
 * Thousands of jobs share a finding's words and differ only in its figures. So `pattern` has five
 * fields a finding, between bars, with a # for each figure, and `figures` has those between spaces.
 * Both are empty if there are no findings.
 */
struct packed_findings {
    char pattern[2 * sizeof(struct findings)];
    char figures[2 * sizeof(struct findings)];
};

void html_pack_findings(const struct findings *findings, struct packed_findings *packed);

/* Appends an object with a member for each metric that the page draws and the series has. */
void html_json_series(struct html_json *json, const struct series *series);
