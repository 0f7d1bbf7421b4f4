/* Asks the kernel what it can do, without gemmfault, so that tests can decide their skips. */
#include <linux/membarrier.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static atomic_long ball;

static void *return_the_ball(void *unused)
{
    for (;;)
        if (ball % 2)
            ball++;
    return unused;
}

/* Threads that take turns on one CPU manage a few hundred of these in the time. */
static bool rally(long strokes)
{
    pthread_t partner;
    pthread_create(&partner, NULL, return_the_ball, NULL);
    for (const time_t start = time(NULL); ball < strokes && time(NULL) - start < 2;)
        if (ball % 2 == 0)
            ball++;
    return ball >= strokes;
}

static bool change_a_mapping(int times)
{
    char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < times; i++) {
        mprotect(page, 1, PROT_READ | PROT_WRITE);
        *(volatile char *)page = 1;
        mprotect(page, 1, PROT_READ);
    }
    return true;
}

static bool has_barriers(void)
{
    const long wanted = MEMBARRIER_CMD_GLOBAL_EXPEDITED | MEMBARRIER_CMD_PRIVATE_EXPEDITED |
                        MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ;
    const long offered = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return offered > 0 && (offered & wanted) == wanted;
}

int main(int count, char **words)
{
    const char *question = count > 1 ? words[1] : "";
    if (strcmp(question, "parallel") == 0)
        return !rally(100000);
    if (strcmp(question, "shootdowns") == 0)
        return !(rally(1000) && change_a_mapping(5000));
    if (strcmp(question, "barriers") == 0)
        return !has_barriers();
    return syscall(SYS_set_mempolicy, MPOL_PREFERRED, NULL, 0) != 0;
}
