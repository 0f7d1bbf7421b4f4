/* Prints the nanoseconds of a region's boundary. With an argument, a page faults before each. */
#include "../include/gemmfault.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PAGE = 4096, PAGES = 8192, RESERVES = 16 };

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int count, char **words)
{
    (void)words;
    /* Such blocks have to be looked at again. */
    static char *volatile reserves[RESERVES];
    for (size_t i = 0; i < RESERVES; i++)
        reserves[i] = malloc((size_t)PAGE * PAGES / RESERVES);
    const double start = seconds();
    for (size_t i = 0; i < PAGES; i++) {
        gemmfault_region_begin("step");
        if (count > 1 && reserves[i % RESERVES])
            reserves[i % RESERVES][i / RESERVES * PAGE] = 1;
        __asm__ volatile("" : : : "memory");
        gemmfault_region_end();
    }
    printf("%f\n", 1e9 * (seconds() - start) / (2 * PAGES));
    return 0;
}
