/* Two ranks swap new arrays of several sizes, which they add to without clearing them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 40; round++) {
        const int length = 4500000 + round % 4 * 300000;
        double *sent = malloc((size_t)length * sizeof *sent);
        double *received = malloc((size_t)length * sizeof *received);
        if (!sent || !received)
            abort();
        for (int i = 0; i < length; i++)
            sent[i] += rank + round + i % 7; // NOLINT(clang-analyzer-core.uninitialized.Assign)
        MPI_Sendrecv(sent, length, MPI_DOUBLE, 1 - rank, 0, received, length, MPI_DOUBLE, 1 - rank,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        double sum = 0;
        for (int i = 0; i < length; i++)
            sum += received[i];
        printf("PASSED rank %d, round %d: %.17g\n", rank, round, sum);
        fflush(stdout);
        free(received);
        free(sent);
    }
    return MPI_Finalize();
}
