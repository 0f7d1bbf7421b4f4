/* Heat spreads along a rod. As in array code, each step makes new arrays and drops the old ones. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { POINTS = 5000000, STEPS = 40 };

static double *checked(double *array)
{
    if (!array) {
        perror("heat");
        exit(1);
    }
    return array;
}

static double *curvature(const double *heat)
{
    double *result = checked(malloc(POINTS * sizeof *result));
    result[0] = result[POINTS - 1] = 0;
    for (size_t i = 1; i < POINTS - 1; i++)
        result[i] = heat[i - 1] - 2 * heat[i] + heat[i + 1];
    return result;
}

static double *add_scaled(const double *heat, double factor, const double *change)
{
    double *result = checked(malloc(POINTS * sizeof *result));
    for (size_t i = 0; i < POINTS; i++)
        result[i] = heat[i] + factor * change[i];
    return result;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
    const double start = now();
    double *heat = checked(calloc(POINTS, sizeof *heat));
    heat[POINTS / 2] = 1000;
    for (int step = 0; step < STEPS; step++) {
        double *change = curvature(heat);
        double *next = add_scaled(heat, 0.25, change);
        free(change);
        free(heat);
        heat = next;
    }
    printf("The middle is at %.3f degrees. That took %.2f s.\n", heat[POINTS / 2], now() - start);
    free(heat);
    return 0;
}
