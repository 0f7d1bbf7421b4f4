#include "sys/rank.h"

#include "base/heap.h"

#include <stdbool.h>
#include <stdlib.h>

const char *any_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (getenv(names[i]))
            return getenv(names[i]);
    return NULL;
}

const char *job_rank(void)
{
    const bool batch =
        any_rank() == getenv("SLURM_PROCID") && getenv("SLURM_JOB_ID") && !getenv("SLURM_STEP_ID");
    return batch ? NULL : any_rank();
}

long job_size(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; job_rank() && i < LENGTH(names); i++) {
        const char *size = getenv(names[i]);
        if (size)
            return strtol(size, NULL, 10);
    }
    return 1;
}
