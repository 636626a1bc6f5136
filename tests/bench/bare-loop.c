/*
 * bare-loop MEMORY_FILE CPU_FILE OUTPUT OUTPUT
 *
 * The floor for any monitor: once a second it reads two counters and overwrites two files.
 */
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    const int inputs[] = {open(argv[1], O_RDONLY), open(argv[2], O_RDONLY)};
    const int outputs[] = {creat(argv[3], 0600), creat(argv[4], 0600)};
    for (;; poll(NULL, 0, 1000)) {
        for (int i = 0; i < 2; i++) {
            char text[4096];
            if (pread(inputs[i], text, sizeof text, 0) <= 0 || pwrite(outputs[i], text, 12, 0) < 0)
                return 1;
        }
    }
}
