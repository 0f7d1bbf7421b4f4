/* This process's place in a job that a launcher such as mpirun, srun or torchrun started. */
#ifndef GEMMFAULT_SYS_RANK_H
#define GEMMFAULT_SYS_RANK_H

struct job_place {
    const char *rank;     /* As the launcher spells it; NULL unless there are several. */
    long size;            /* 0 if the launcher does not say. */
    char name[96];        /* What all ranks of the job share, and other jobs do not; or "". */
    const char *launcher; /* Its command, up to the number of ranks. */
};

struct job_place job_place(void);

#endif
