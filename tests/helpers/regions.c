/* Regions, in C that is also C++. The argument names a case. */
#include <gemmfault.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 40 << 20 };

static void fill(char *block)
{
    if (!block)
        exit(9);
    memset(block, 1, BLOCK);
}

static void *refault(void *unused)
{
    for (int i = 0; i < 6; i++) {
        char *block = (char *)malloc(BLOCK); /* site: loop */
        fill(block);
        free(block);
    }
    return unused;
}

static void in_turn(void)
{
    gemmfault_region_begin("loop");
    refault(NULL);
    gemmfault_region_end();
    gemmfault_region_begin("allocates");
    char *block = (char *)malloc(BLOCK); /* site: once */
    gemmfault_region_end();
    gemmfault_region_begin("fills");
    fill(block);
    gemmfault_region_end();
    gemmfault_region_begin("frees");
    free(block);
    gemmfault_region_end();
    for (int i = 0; i < 6; i++) {
        block = (char *)malloc(BLOCK);
        gemmfault_region_begin("step");
        gemmfault_region_begin("step");
        fill(block);
        gemmfault_region_end();
        gemmfault_region_end();
        free(block);
    }
    gemmfault_region_begin("all");
    for (char name[] = "0"; *name < '7'; ++*name) {
        gemmfault_region_begin(name);
        block = (char *)malloc(BLOCK);
        fill(block);
        free(block);
        gemmfault_region_end();
    }
    gemmfault_region_end();
}

static void in_others(void)
{
    pthread_t thread;
    gemmfault_region_begin("thread");
    if (pthread_create(&thread, NULL, refault, NULL) != 0 || pthread_join(thread, NULL) != 0)
        exit(9);
    gemmfault_region_end();
    gemmfault_region_begin("child");
    if (fork() == 0)
        _exit(refault(NULL) != NULL);
    wait(NULL);
    gemmfault_region_end();
    int ends[2];
    gemmfault_region_begin("starts a worker");
    if (pipe(ends) != 0)
        exit(9);
    if (fork() == 0)
        _exit(read(ends[0], ends, 1) != 1 || refault(NULL));
    gemmfault_region_end();
    if (write(ends[1], "", 1) != 1 || wait(NULL) < 0)
        exit(9);
    gemmfault_region_begin("never ended");
    refault(NULL);
}

static void to_excess(void)
{
    char name[400];
    gemmfault_region_end();
    for (int i = 0; i < 100; i++)
        gemmfault_region_begin(i % 2 ? NULL : "\xff\x1b[2J");
    for (int i = 0; i < 100; i++)
        gemmfault_region_end();
    gemmfault_region_begin("later");
    refault(NULL);
    gemmfault_region_end();
    for (int i = 0; i < 20000; i++) {
        snprintf(name, sizeof name, "%-300d", i);
        gemmfault_region_begin(name);
        gemmfault_region_end();
    }
}

int main(int count, char **words)
{
    prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    (count < 2 ? in_turn : strcmp(words[1], "others") == 0 ? in_others : to_excess)();
    return 0;
}
