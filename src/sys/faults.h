/* The count of page faults, for the preloaded libraries. */
#ifndef GEMMFAULT_SYS_FAULTS_H
#define GEMMFAULT_SYS_FAULTS_H

#include <stdint.h>
#include <sys/resource.h>

/* `whose` is RUSAGE_SELF or RUSAGE_THREAD. */
static inline uint64_t faults_so_far(int whose)
{
    struct rusage usage = {0};
    getrusage(whose, &usage);
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

#endif
