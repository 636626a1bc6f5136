/* The polling program. It links nothing but the C library, and only jobmon runs it. */
#include "monitor/plan.h"

int main(int argc, char **argv)
{
    return monitor_main(argc, argv);
}
