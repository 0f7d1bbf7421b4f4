#include "sys/cpus.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_cpu(const char **at, size_t *cpu)
{
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    *cpu = strtoul(*at, &end, 10);
    *at = end + strspn(end, " ");
    return *cpu < CPU_SETSIZE;
}

bool cpus_parse(const char *list, cpu_set_t *set)
{
    CPU_ZERO(set);
    for (const char *at = list;; at++) {
        size_t first;
        if (!read_cpu(&at, &first))
            return false;
        size_t last = first;
        if (*at == '-') {
            at++;
            if (!read_cpu(&at, &last) || last < first)
                return false;
        }
        for (size_t cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, set);
        if (*at != ',')
            return !*at;
    }
}

size_t cpus_in_list(const char *list)
{
    cpu_set_t set;
    return list && cpus_parse(list, &set) ? (size_t)CPU_COUNT(&set) : 0;
}

/* The caller frees the text. */
static char *cpus_text(const cpu_set_t *set)
{
    char *text = text_copy("");
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, set))
            continue;
        const size_t first = cpu;
        while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, set))
            cpu++;
        text_add(&text, ",", "%zu", first);
        if (cpu > first)
            text_add(&text, "-", "%zu", cpu);
    }
    return text;
}

cpu_set_t cpus_allowed(void)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0)
        memset(&set, 0xff, sizeof set); /* Only where there are more CPUs than a set holds. */
    return set;
}

size_t cpus_usable(void)
{
    const cpu_set_t set = cpus_allowed();
    return (size_t)CPU_COUNT(&set);
}

size_t cpus_nth(const cpu_set_t *set, size_t position)
{
    position %= (size_t)CPU_COUNT(set);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, set) || position--)
        cpu++;
    return cpu;
}

bool cpus_confine(const char *list, struct error *error)
{
    cpu_set_t wanted;
    if (!cpus_parse(list, &wanted))
        return MISUSE(error, "--cpus: '%s' is not a list of CPUs", list);
    const cpu_set_t before = cpus_allowed();
    /* The kernel silently drops the CPUs that a process may not have. */
    const bool accepted = sched_setaffinity(0, sizeof wanted, &wanted) == 0;
    const cpu_set_t granted = cpus_allowed();
    if (accepted && CPU_EQUAL(&wanted, &granted))
        return true;
    char *usable = cpus_text(&before);
    error_set(error, STATUS_UNSUPPORTED, "--cpus %s: the usable CPUs here are %s", list, usable);
    free(usable);
    return false;
}

bool cpus_pin(size_t cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}
