/* An option as it stood on a command line. */
#pragma once

struct given_option {
    const char *name, *value;
};
