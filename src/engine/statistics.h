/* Every statistic in the program. docs/method.md gives the reasons. Unknown is NaN. */
#ifndef GEMMFAULT_ENGINE_STATISTICS_H
#define GEMMFAULT_ENGINE_STATISTICS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* Fewer values admit no 95% interval that is free of assumptions. */
enum { TRIALS_FOR_INTERVAL = 6, TRIALS_MOST = 1000 };

struct interval {
    double middle, low, high;
};

#define INTERVAL_UNKNOWN ((struct interval){NAN, NAN, NAN})

enum verdict { VERDICT_UNCLEAR, VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER };

/* These three sort their input, which must hold no NaN. */
double median(double *values, size_t count);
/*
 * The median with a 95% interval between two of the values. A `sequential` interval is wider, and
 * holds at every count at once, so that stopping when it looks decisive keeps the error rate.
 */
struct interval median_interval(double *values, size_t count, bool sequential);
/* Whether positive values fall in two groups, far apart and each more than a few strays. */
bool is_bimodal(double *values, size_t count);

/* How many times larger `top` is than `bottom`, for two independent samples of trials. */
struct interval ratio_of_trials(double *top, size_t top_count, double *bottom, size_t bottom_count);
/* The same for the medians of a few whole runs. At least one side needs two. */
struct interval ratio_of_runs(const double *top, size_t top_count, const double *bottom,
                              size_t bottom_count);

/* `margin` is a fraction, as in 0.05. */
enum verdict verdict_of(struct interval speedup, double margin);
const char *verdict_name(enum verdict verdict);

/* A speedup pays if it is surely above 1, and above the margin at its median. */
enum payoff { PAYS_NOT, PAYS_UNCLEAR, PAYS };
enum payoff payoff_of(struct interval speedup, double margin);
const char *payoff_name(enum payoff payoff);

/* Running moments; start from zeroes. */
struct moments {
    double count, mean, squares, least, most;
};

void moments_add(struct moments *moments, double value);
void moments_merge(struct moments *into, const struct moments *other);
double moments_deviation(const struct moments *moments);

/* The logarithms of paired ratios; start from zeroes. */
struct gains {
    struct moments logs;
    double positive;
};

void gains_add(struct gains *gains, double logarithm);
/* The logarithm of the chance that cases which are the same would give as clear a gain. */
double gains_log_chance(const struct gains *gains);

/* Of the least-squares line. */
double slope(const double *x, const double *y, size_t count);

#endif
