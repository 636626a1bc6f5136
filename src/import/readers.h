/* The importers that model/sources.def names, but for sacct's and Cylc's. */
#pragma once

#include "import/input.h"

input_reader nextflow_read, snakemake_read, gridengine_read, htcondor_read, pbs_read;
