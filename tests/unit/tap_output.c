/* Linked into every unit test. Choosing TAP by a variable fails in tests that clear theirs. */
#include "unit.h"

__attribute__((constructor)) static void print_tap(void)
{
    cmocka_set_message_output(CM_OUTPUT_TAP);
}
