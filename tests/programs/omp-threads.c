/* An OpenMP program whose threads compute until a file exists. OMP_ variables lay them out. */
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 2) {
        (void)fputs("usage: omp-threads FILE\n", stderr);
        return 2;
    }
#pragma omp parallel
    while (access(argv[1], F_OK) != 0) {
        for (volatile int i = 0; i < 1000000; i++) {
        }
    }
    return 0;
}
