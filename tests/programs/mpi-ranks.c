/*
 * An MPI program. It loads MPICH when it runs, by the ABI that MPICH keeps stable, so that building
 * the tests needs neither MPI's headers nor the Fortran compiler that comes with them.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
    "usage: mpi-ranks deadlock FILE   rank 0 logs until FILE exists, then each waits for the next\n"
    "       mpi-ranks work FILE PERCENT:MIB...\n"
    "                                 until FILE exists, each rank is that busy and holds that "
    "much\n";

enum {
    COMM_WORLD = 0x44000000,
    TYPE_INT = 0x4c000405,
};

static void *library;

static void *function(const char *name)
{
    void *found = library ? dlsym(library, name) : NULL;
    if (!found) {
        (void)fprintf(stderr, "mpi-ranks: MPICH's %s cannot be loaded\n", name);
        exit(1);
    }
    return found;
}

static int (*mpi_init)(int *, char ***), (*mpi_finalize)(void);
static int (*mpi_comm_rank)(int, int *), (*mpi_comm_size)(int, int *);
static int (*mpi_bcast)(void *, int, int, int, int);
static int (*mpi_recv)(void *, int, int, int, int, int, void *);

#define LOAD(pointer, name) (*(void **)&(pointer) = function(name))

static void deadlock(int rank, int size, const char *file)
{
    int is_over = 0;
    int status[8];
    for (int step = 1; !is_over; step++) {
        if (rank == 0) {
            printf("step %d is done\n", step);
            (void)fflush(stdout);
            usleep(100000);
            is_over = access(file, F_OK) == 0;
        }
        mpi_bcast(&is_over, 1, TYPE_INT, 0, COMM_WORLD);
    }
    mpi_recv(&is_over, 1, TYPE_INT, (rank + 1) % size, 0, COMM_WORLD, status);
}

static void work(const char *share, const char *file)
{
    char *rest;
    long percent = strtol(share, &rest, 10);
    size_t bytes = *rest ? strtoul(rest + 1, NULL, 10) << 20 : 0;
    volatile char *held = malloc(bytes + 1);
    for (size_t at = 0; held && at < bytes; at += 4096)
        held[at] = 1;
    while (access(file, F_OK) != 0) {
        clock_t until = clock() + percent * (CLOCKS_PER_SEC / 1000);
        while (clock() < until) {
        }
        usleep((useconds_t)(100 - percent) * 1000);
    }
    free((void *)held);
}

int main(int argc, char **argv)
{
    int rank, size;
    if (argc < 3) {
        (void)fputs(usage, stderr);
        return 2;
    }
    library = dlopen("libmpich.so.12", RTLD_NOW | RTLD_GLOBAL);
    LOAD(mpi_init, "MPI_Init");
    LOAD(mpi_finalize, "MPI_Finalize");
    LOAD(mpi_comm_rank, "MPI_Comm_rank");
    LOAD(mpi_comm_size, "MPI_Comm_size");
    LOAD(mpi_bcast, "MPI_Bcast");
    LOAD(mpi_recv, "MPI_Recv");
    mpi_init(&argc, &argv);
    mpi_comm_rank(COMM_WORLD, &rank);
    mpi_comm_size(COMM_WORLD, &size);
    if (strcmp(argv[1], "deadlock") == 0)
        deadlock(rank, size, argv[2]);
    else if (3 + rank < argc)
        work(argv[3 + rank], argv[2]);
    return mpi_finalize();
}
