/* The count of page faults, for the preloaded libraries. */
#ifndef GEMMFAULT_SYS_BARE_FAULTS_H
#define GEMMFAULT_SYS_BARE_FAULTS_H

#include <stdint.h>
#include <sys/resource.h>

/* `whose` is RUSAGE_SELF or RUSAGE_THREAD. */
static inline uint64_t faults_so_far(int whose)
{
    struct rusage used = {0};
    getrusage(whose, &used);
    return (uint64_t)(used.ru_minflt + used.ru_majflt);
}

#endif
