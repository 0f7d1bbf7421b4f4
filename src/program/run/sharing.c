#include "program/run/run.h"

#include "base/text.h"
#include "child/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

void *sharing_create(const char *variable, size_t bytes, uint64_t magic, json_t *variables,
                     struct error *error)
{
    const int segment = shmget(IPC_PRIVATE, bytes, SHM_NORESERVE | 0600);
    uint64_t *memory = segment < 0 ? MAP_FAILED : shmat(segment, NULL, 0);
    if (memory == MAP_FAILED)
        error_set(error, STATUS_FAILED, "cannot share %s of System V memory with the program: %s",
                  text_size((double)bytes).text, strerror(errno));
    /* Linux lets others attach it still, and it goes with the last of them. */
    if (segment >= 0)
        shmctl(segment, IPC_RMID, NULL);
    if (memory == MAP_FAILED)
        return NULL;
    *memory = magic;
    char *number = text_format("%d", segment);
    environment_set(variables, variable, number);
    free(number);
    return memory;
}

char *sharing_missed(const struct program_counts *program_counts)
{
    const uint64_t loaded = program_counts->loaded;
    const uint64_t started = program_counts->started + 1;
    if (program_counts->filtered)
        return text_copy("a process added a seccomp filter, and was left alone from then on, with "
                         "all that it started");
    if (!loaded || loaded >= started)
        return NULL;
    return text_format("%" PRIu64 " of the %" PRIu64 " programs that were started could not be "
                       "seen, as happens to a static one, after env -i, and after a change of user "
                       "or of IPC namespace; put gemmfault after a command that does that",
                       started - loaded, started);
}
