/* A line that refaults, and what trace advises in its place. Usage: edits [CASE [edited]] */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 5000000, ROUNDS = 20 };

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int count, char **words)
{
    (void)words;
    if (count < 2)
        return puts("buffer") < 0;
    double *kept = count > 2 ? malloc(COUNT * sizeof *kept) : NULL;
    double total = 0;
    const double start = seconds();
    for (int round = 0; round < ROUNDS; round++) {
        double *values = kept ? kept : malloc(COUNT * sizeof *values);
        if (!values)
            return 1;
        for (int i = 0; i < COUNT; i++)
            values[i] = i + round;
        total += values[round];
        if (!kept)
            free(values);
    }
    printf("%f %g\n", seconds() - start, total);
    free(kept);
    return 0;
}
