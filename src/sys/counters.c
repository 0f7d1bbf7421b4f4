#include "sys/counters.h"

#include "base/bare/clock.h"
#include "sys/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct usage usage_read(void)
{
    struct rusage now;
    getrusage(RUSAGE_SELF, &now);
    return (struct usage){
        .user_seconds = timeval_seconds(now.ru_utime),
        .system_seconds = timeval_seconds(now.ru_stime),
        .faults = (double)(now.ru_minflt + now.ru_majflt),
        .switches = (double)(now.ru_nvcsw + now.ru_nivcsw),
    };
}

void usage_add_since(struct usage *total, const struct usage *start)
{
    const struct usage now = usage_read();
    total->user_seconds += now.user_seconds - start->user_seconds;
    total->system_seconds += now.system_seconds - start->system_seconds;
    total->faults += now.faults - start->faults;
    total->switches += now.switches - start->switches;
}

double usage_peak_mib(void)
{
    /* Not ru_maxrss, which inherits the size of the parent across exec. */
    char *status = sys_read("/proc/self/status");
    const double bytes = field_number(status, "VmHWM");
    free(status);
    return bytes / 0x1p20;
}

/* Lines are found by their description, which is the same on every architecture. */
static double sum_line(const char *table, const char *description)
{
    const char *end = table ? strstr(table, description) : NULL;
    if (!end)
        return NAN;
    const char *at = end;
    while (at > table && at[-1] != ':' && at[-1] != '\n')
        at--;
    double sum = 0;
    for (char *next;; at = next) {
        const double count = (double)strtoull(at, &next, 10);
        if (next == at)
            return sum;
        sum += count;
    }
}

static struct interrupts interrupts_parse(const char *table)
{
    return (struct interrupts){sum_line(table, "TLB shootdowns"),
                               sum_line(table, "Function call interrupts"),
                               sum_line(table, "Rescheduling interrupts")};
}

struct interrupts interrupts_read(void)
{
    char *table = sys_read("/proc/interrupts");
    const struct interrupts counts = interrupts_parse(table);
    free(table);
    return counts;
}

double counter_change(double before, double after)
{
    return after >= before ? after - before : (double)NAN;
}

double compaction_stalls_read(void)
{
    char *vmstat = sys_read("/proc/vmstat");
    const double stalls = field_number(vmstat, "compact_stall");
    free(vmstat);
    return stalls;
}
