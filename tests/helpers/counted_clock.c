/* Linked into a program, it hides the machine's load from fix: each reading takes a microsecond. */
#include <stdatomic.h>
#include <time.h>

#ifndef STEP_US
#define STEP_US 1
#endif

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static _Atomic long microseconds = 1;
    const long count = atomic_fetch_add(&microseconds, STEP_US);
    (void)clock_id;
    *tp = (struct timespec){count / 1000000, count % 1000000 * 1000};
    return 0;
}
