#include "recycle/usage.h"

#include "base/clock.h"
#include "recycle/live.h"
#include "recycle/shelf.h"
#include "sys/region.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

struct usage usage = {.address_room = SIZE_MAX};

static atomic_bool looking;
static _Atomic size_t idle_most; /* Since the last look. */

size_t usage_idle_bytes(void)
{
    return shelf_resident_bytes() + live_slack_bytes();
}

void usage_note_idle(void)
{
    const size_t idle = usage_idle_bytes();
    if (idle > idle_most)
        idle_most = idle;
}

/*
 * Half of what is left, since libraries and the main stack are mapped where no retry can be made.
 */
static size_t room_under(const struct rlimit *limit, size_t used)
{
    if (limit->rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return less(limit->rlim_cur, less(used, shelf_capacity_bytes()) + 64 * MIB) / 2;
}

static size_t address_room(size_t mapped, size_t data)
{
    struct rlimit of_all;
    struct rlimit of_data;
    if (getrlimit(RLIMIT_AS, &of_all) != 0 || getrlimit(RLIMIT_DATA, &of_data) != 0)
        return 0;
    return smaller(room_under(&of_all, mapped), room_under(&of_data, data));
}

/* A peak that came and went between two looks, such as a mapping of the program's own. */
static size_t passing_peak(void)
{
    static long highest_kib; /* At first it can be that of the program before the last exec. */
    struct rusage own;
    if (getrusage(RUSAGE_THREAD, &own) != 0)
        return 0;
    const bool rose = highest_kib && own.ru_maxrss > highest_kib;
    highest_kib = own.ru_maxrss;
    return rose ? less((size_t)highest_kib * 1024, idle_most) : 0;
}

void usage_look(bool forgive)
{
    static size_t forgiven;
    if (atomic_exchange(&looking, true))
        return;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    enum { MAPPED, RESIDENT, OF_FILES, DATA = 5, FIELDS };
    size_t bytes[FIELDS] = {0};
    char text[SHORT_FILE_MOST];
    const size_t idle_before = usage_idle_bytes();
    if (short_file_read("/proc/self/statm", text)) {
        char *at = text;
        for (size_t i = 0; i < FIELDS; i++)
            bytes[i] = strtoul(at, &at, 10) * page_size();
        usage.own_bytes = less(bytes[RESIDENT], larger(idle_before, usage_idle_bytes()));
        usage.own_peak_bytes =
            larger(usage.own_peak_bytes, larger(usage.own_bytes, passing_peak()));
        idle_most = usage_idle_bytes();
    }
    const size_t untouched = less(bytes[DATA] + bytes[OF_FILES], bytes[RESIDENT]);
    forgiven = forgive ? untouched : smaller(untouched, forgiven);
    usage.upcoming_bytes = untouched - forgiven;
    usage.address_room = address_room(bytes[MAPPED], bytes[DATA]);
    usage.looked_ns = clock_ns();
    pthread_setcancelstate(cancelling, NULL);
    looking = false;
}

void usage_after_fork(void)
{
    looking = false;
}
