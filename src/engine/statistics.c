#include "engine/statistics.h"

#include "base/heap.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, size_t count)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/*
 * An interval from the r-th smallest value to the r-th largest misses the true median when fewer
 * than r values fall on one side of it, which is a matter of fair coin tosses.
 */
static size_t fixed_rank(size_t count)
{
    const double n = (double)count;
    double tail = 0;
    for (size_t rank = 0;; rank++) {
        const double r = (double)rank;
        tail += exp(lgamma(n + 1) - lgamma(r + 1) - lgamma(n - r + 1) - n * log(2));
        if (2 * tail > 0.05)
            return rank;
    }
}

/* The error that may have been spent by this count: all agreeing at six takes 1/32 at once. */
static double error_allowed(size_t count)
{
    const double first = 1.0 / 32;
    return count < TRIALS_FOR_INTERVAL
               ? 0
               : first + (0.049 - first) * (1 - sqrt(TRIALS_FOR_INTERVAL / (double)count));
}

/* Follows the exact distribution of the tosses that have not yet caused a miss. */
static size_t sequential_rank(size_t count)
{
    static uint16_t ranks[TRIALS_MOST + 1];
    if (!ranks[TRIALS_MOST]) {
        double alive[TRIALS_MOST + 1] = {1};
        double spent = 0;
        uint16_t rank = 0;
        for (size_t n = 1; n <= TRIALS_MOST; n++) {
            for (size_t below = n; below > 0; below--)
                alive[below] = (alive[below] + alive[below - 1]) / 2;
            alive[0] /= 2;
            for (; spent + 2 * alive[rank] <= error_allowed(n); rank++) {
                spent += 2 * alive[rank];
                alive[rank] = alive[n - rank] = 0;
            }
            ranks[n] = rank;
        }
    }
    return ranks[count < TRIALS_MOST ? count : TRIALS_MOST];
}

struct interval median_interval(double *values, size_t count, bool sequential)
{
    const double middle = median(values, count);
    if (count < TRIALS_FOR_INTERVAL)
        return (struct interval){middle, NAN, NAN};
    const size_t rank = sequential ? sequential_rank(count) : fixed_rank(count);
    return (struct interval){middle, values[rank - 1], values[count - rank]};
}

bool is_bimodal(double *values, size_t count)
{
    if (count < TRIALS_FOR_INTERVAL)
        return false;
    median(values, count);
    const size_t least = count / 6 > 2 ? count / 6 : 2;
    for (size_t low = least; low + least <= count; low++) {
        /* The gap, less a few strays, must be wider than the middle halves of both groups. */
        const size_t high = count - low;
        const double gap = values[low + high / 10] / values[low - 1 - low / 10];
        const double spread = values[low * 3 / 4] / values[low / 4] * values[low + high * 3 / 4] /
                              values[low + high / 4];
        if (gap > 1.3 && gap > spread && values[low + high / 2] > 1.5 * values[low / 2])
            return true;
    }
    return false;
}

/* Both are sorted, and above 0. */
struct quotients {
    const double *top, *bottom;
    size_t top_count, bottom_count;
};

/* How many are at most `limit`. It also finds the nearest on either side of that. */
static size_t count_up_to(const struct quotients *all, double limit, double *below, double *above)
{
    size_t count = 0;
    *below = 0;
    *above = INFINITY;
    for (size_t b = 0, t = 0; b < all->bottom_count; b++, count += t) {
        while (t < all->top_count && all->top[t] / all->bottom[b] <= limit)
            t++;
        if (t)
            *below = fmax(*below, all->top[t - 1] / all->bottom[b]);
        if (t < all->top_count)
            *above = fmin(*above, all->top[t] / all->bottom[b]);
    }
    return count;
}

/* The one of that rank, from 1, by bisection: there are too many to be listed. */
static double quotient_at(const struct quotients *all, size_t rank)
{
    double low = all->top[0] / all->bottom[all->bottom_count - 1];
    double high = all->top[all->top_count - 1] / all->bottom[0];
    while (low < high) {
        const double between = fmin(fmax(low, sqrt(low) * sqrt(high)), nextafter(high, 0));
        double below;
        double above;
        if (count_up_to(all, between, &below, &above) >= rank)
            high = below;
        else
            low = above;
    }
    return high;
}

/* The interval that inverts the Mann-Whitney test, by its normal approximation. */
struct interval ratio_of_trials(double *top, size_t top_count, double *bottom, size_t bottom_count)
{
    const double middle = median(top, top_count) / median(bottom, bottom_count);
    if (top_count < TRIALS_FOR_INTERVAL || bottom_count < TRIALS_FOR_INTERVAL || !(top[0] > 0) ||
        !(bottom[0] > 0))
        return (struct interval){middle, NAN, NAN};
    const struct quotients all = {top, bottom, top_count, bottom_count};
    const size_t count = top_count * bottom_count;
    const double deviation = sqrt((double)count * (double)(top_count + bottom_count + 1) / 12);
    const size_t rank = (size_t)((double)count / 2 - 1.96 * deviation);
    return (struct interval){middle, fmin(middle, quotient_at(&all, rank)),
                             fmax(middle, quotient_at(&all, count + 1 - rank))};
}

/* The 97.5% point of Student's t, never below the true one. */
static double student_t(double freedom)
{
    static const double points[] = {12.707, 4.303, 3.183, 2.777, 2.571,
                                    2.447,  2.365, 2.307, 2.263, 2.229};
    const size_t whole = (size_t)fmax(1, freedom + 1e-9);
    return whole <= LENGTH(points) ? points[whole - 1] : 1.96 + 2.7 / (double)whole;
}

static struct moments moments_of_logs(const double *values, size_t count)
{
    struct moments moments = {0};
    for (size_t i = 0; i < count; i++)
        moments_add(&moments, log(values[i]));
    return moments;
}

/* Welch's interval on logarithms. A side with one run is taken to vary as the other does. */
struct interval ratio_of_runs(const double *top, size_t top_count, const double *bottom,
                              size_t bottom_count)
{
    const struct moments a = moments_of_logs(top, top_count);
    const struct moments b = moments_of_logs(bottom, bottom_count);
    const double error_a = pow(moments_deviation(top_count > 1 ? &a : &b), 2) / a.count;
    const double error_b = pow(moments_deviation(bottom_count > 1 ? &b : &a), 2) / b.count;
    const double freedom = top_count > 1 && bottom_count > 1
                               ? pow(error_a + error_b, 2) / (error_a * error_a / (a.count - 1) +
                                                              error_b * error_b / (b.count - 1))
                               : a.count + b.count - 2;
    const double reach = student_t(freedom) * sqrt(error_a + error_b);
    const double middle = a.mean - b.mean;
    return (struct interval){exp(middle), exp(middle - reach), exp(middle + reach)};
}

enum verdict verdict_of(struct interval speedup, double margin)
{
    if (speedup.low >= 1 / (1 + margin) && speedup.high <= 1 + margin)
        return VERDICT_SAME;
    return speedup.low > 1 ? VERDICT_FASTER : speedup.high < 1 ? VERDICT_SLOWER : VERDICT_UNCLEAR;
}

enum payoff payoff_of(struct interval speedup, double margin)
{
    if (speedup.high <= 1 + margin)
        return PAYS_NOT;
    return speedup.low > 1 && speedup.middle > 1 + margin ? PAYS : PAYS_UNCLEAR;
}

const char *payoff_name(enum payoff payoff)
{
    static const char *const names[] = {
        [PAYS_NOT] = "no", [PAYS_UNCLEAR] = "unclear", [PAYS] = "yes"};
    return names[payoff];
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"unclear", "same", "faster", "slower"};
    return names[verdict];
}

void moments_add(struct moments *moments, double value)
{
    moments_merge(moments,
                  &(struct moments){.count = 1, .mean = value, .least = value, .most = value});
}

void moments_merge(struct moments *into, const struct moments *other)
{
    if (other->count == 0)
        return;
    if (into->count == 0) {
        *into = *other;
        return;
    }
    const double count = into->count + other->count;
    const double shift = other->mean - into->mean;
    into->squares += other->squares + shift * shift * into->count * other->count / count;
    into->mean += shift * other->count / count;
    into->least = fmin(into->least, other->least);
    into->most = fmax(into->most, other->most);
    into->count = count;
}

double moments_deviation(const struct moments *moments)
{
    return moments->count > 1 ? sqrt(moments->squares / (moments->count - 1)) : (double)NAN;
}

void gains_add(struct gains *gains, double logarithm)
{
    moments_add(&gains->logs, logarithm);
    gains->positive += logarithm > 0;
}

/*
 * The better of two tests, at twice the chance: signs pass over stray trials, and Student's t can
 * be sure from a few. The first is bounded by a geometric series. The second is made normal as in
 * Wallace, Annals of Mathematical Statistics 30 (1959), by the bound that overstates the chance.
 */
double gains_log_chance(const struct gains *gains)
{
    const double n = gains->logs.count;
    const double up = gains->positive;
    const double by_signs = 2 * up <= n ? 0
                                        : lgamma(n + 1) - lgamma(up + 1) - lgamma(n - up + 1) -
                                              n * log(2) - log1p(-(n - up) / (up + 1));
    const double t = gains->logs.mean * sqrt(n) / moments_deviation(&gains->logs);
    const double z = sqrt((n - 1.5) * log1p(t * t / (n - 1)));
    const double by_sizes = !(t > 0) ? 0 : z > 30 ? -z * z / 2 : log(erfc(z / sqrt(2)) / 2);
    return log(2) + fmin(by_signs, by_sizes);
}

double slope(const double *x, const double *y, size_t count)
{
    struct moments across = {0};
    for (size_t i = 0; i < count; i++)
        moments_add(&across, x[i]);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (x[i] - across.mean) * y[i];
    return across.squares > 0 ? sum / across.squares : (double)NAN;
}
