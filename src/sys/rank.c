#include "sys/rank.h"

#include "base/heap.h"
#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One that is started by another stands before it. */
static const struct launcher {
    const char *command, *rank, *size, *job, *step;
} launchers[] = {
    {"torchrun --no-python --nproc-per-node", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID",
     "MASTER_PORT"},
    {"mpirun -n", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", ""},
    {"mpiexec -n", "PALS_RANKID", "PMI_SIZE", "PALS_APID", ""},
    {"flux run -n", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID", ""},
    {"mpiexec -n", "PMI_RANK", "PMI_SIZE", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"srun -n", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"mpirun -n", "PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_NAMESPACE", ""},
};

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* -1 unless it is a whole number that is not negative. */
static long number_of(const char *name)
{
    char *end;
    const long number = strtol(value_of(name), &end, 10);
    return *value_of(name) && !*end && number >= 0 ? number : -1;
}

/* Slurm also gives a rank to a batch script, whose step has a number of its own, and to a shell. */
static bool is_step_of_slurm(void)
{
    const long step = number_of("SLURM_STEP_ID");
    return (!getenv("SLURM_JOB_ID") || (step >= 0 && step < 0xfffffff0)) &&
           !getenv("SLURM_PTY_PORT");
}

struct job_place job_place(void)
{
    bool is_alone = false;
    for (const struct launcher *one = launchers; one < launchers + LENGTH(launchers); one++) {
        const long size = number_of(one->size);
        is_alone = size > 0 && getenv(one->rank) ? size == 1 : is_alone;
        /* Anyone may call a variable RANK. */
        const bool is_sure = one != launchers || (size > 0 && getenv("LOCAL_RANK"));
        if (number_of(one->rank) < 0 || is_alone || !is_sure ||
            (text_starts(one->rank, "SLURM") && !is_step_of_slurm()))
            continue;
        struct job_place place = {
            .rank = value_of(one->rank), .size = size > 0 ? size : 0, .launcher = one->command};
        snprintf(place.name, sizeof place.name, "%s%s%s", value_of(one->job),
                 getenv(one->step) ? "." : "", value_of(one->step));
        /* All of torchrun's jobs have one name by default, but each has a folder on each node. */
        const char *file = value_of("TORCHELASTIC_ERROR_FILE");
        const char *attempt = strstr(file, "/attempt_");
        const char *folder = attempt ? memrchr(file, '/', (size_t)(attempt - file)) : NULL;
        if (folder && size == number_of("LOCAL_WORLD_SIZE"))
            snprintf(place.name, sizeof place.name, "%.*s", (int)(attempt - folder - 1),
                     folder + 1);
        return place;
    }
    return (struct job_place){0};
}
