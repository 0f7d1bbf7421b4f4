#include "inside/runtime/segment.h"

#include "inside/shared/segment.h"
#include "inside/shared/variables.h"
#include "sys/bare/region.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#define SMALL_LIMIT_BYTES ((rlim_t)4 << 30)

void *shared_attach(const char *variable, size_t bytes, uint64_t magic)
{
    const char *number = getenv(variable);
    if (!number || !filters_are_harmless())
        return NULL;
    const int segment = (int)strtol(number, NULL, 10);
    struct shmid_ds facts;
    /* A program that outlives the command may find anything under that number. */
    if (shmctl(segment, IPC_STAT, &facts) != 0 || facts.shm_segsz != bytes)
        return NULL;
    uint64_t *mapped = shmat(segment, NULL, 0);
    if (mapped != MAP_FAILED && *mapped == magic)
        return mapped;
    if (mapped != MAP_FAILED)
        shmdt(mapped);
    return NULL;
}

size_t shared_places(void *table, size_t places, size_t few, size_t place_bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >= SMALL_LIMIT_BYTES)
        return places;
    char *unused = align_up((char *)table + few * place_bytes, page_size());
    const char *end = align_down((char *)table + places * place_bytes, page_size());
    if (end > unused)
        munmap(unused, (size_t)(end - unused));
    return few;
}

struct tally *tally;

void tally_attach(void)
{
    tally = shared_attach(TALLY_VARIABLE, sizeof *tally, TALLY_MAGIC);
}
