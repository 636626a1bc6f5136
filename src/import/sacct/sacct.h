/* Imports the output of Slurm's sacct. */
#pragma once

#include "import/input.h"

input_reader sacct_read;
