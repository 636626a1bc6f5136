/* One command that only reads, such as `report`. Its answer is whole, or it says why not. */
#include <err.h>
#include <string.h>
#include <sys/wait.h>

#include "torment.h"

void trial_of_query(char **operands)
{
    static char expected[MESSAGES_SIZE];
    const char *const *words = (const char *const *)operands;
    if (!expected[0]) {
        if (child_run_without_fault(words) != 0 || !messages()[0])
            errx(2, "it fails without any fault: %s", messages());
        TEXT_COPY(expected, messages());
        messages_clear();
    }
    int status = child_run(words);
    if (status == 0)
        EXPECT(strcmp(messages(), expected) == 0, "it succeeded, with another answer");
    else
        EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 1 && strstr(messages(), "jobmon: "),
               "it ended with %#x", status);
}
