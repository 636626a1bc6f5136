/* A job's parts as the page draws them. script/job_parts.js reads this. */
#pragma once

#include "model/job_detail.h"
#include "render/html/json.h"

/* Appends an object of tables, marks, and curves that have a value for each of the job's points. */
int html_json_parts(struct html_json *json, const struct job_detail *detail, struct error *error);
