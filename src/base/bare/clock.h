/* The one clock that every measurement uses. */
#ifndef GEMMFAULT_BASE_BARE_CLOCK_H
#define GEMMFAULT_BASE_BARE_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

static inline int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double seconds_since(int64_t start_ns)
{
    return (double)(clock_ns() - start_ns) * 1e-9;
}

static inline double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

static inline struct timespec timespec_of(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

static inline void clock_sleep(double seconds)
{
    struct timespec left = timespec_of(seconds);
    while (seconds > 0 && nanosleep(&left, &left) != 0)
        continue;
}

#endif
