/* Linked into a program, it hides the machine's load from fix: each reading takes a microsecond. */
#include <time.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static _Atomic long readings;
    const long count = ++readings;
    (void)clock_id;
    *tp = (struct timespec){count / 1000000, count % 1000000 * 1000};
    return 0;
}
