/* This process's place in a job that mpirun or srun started. */
#ifndef GEMMFAULT_SYS_RANK_H
#define GEMMFAULT_SYS_RANK_H

/* Its rank as the launcher spells it, or NULL if there is no such job. */
const char *job_rank(void);
/* The same, but also in the batch script that Slurm gives a rank, though it is no step. */
const char *any_rank(void);
/* How many ranks it has; 1 if there is no job, or the launcher does not say. */
long job_size(void);

#endif
