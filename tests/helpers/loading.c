/*
 * As a plugin, calls dgemm_ and returns what it wrote. As a program, follows its arguments:
 *   open FLAGS FILE   with the letters g(lobal), d(eep), l(azy), or - for none
 *   call N            the plugin that was opened Nth, from 0
 *   direct N          its dgemm_, through dlsym, and says where dladdr finds that
 *   close N
 *   forks FILE        from here on another thread forks children that open this, and counts hangs
 */
#include "blas.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static double call(__typeof__(dgemm_) *routine)
{
    const int one = 1;
    double c = 0;
    routine("N", "N", &one, &one, &one, &(double){1}, &c, &one, &c, &one, &(double){1}, &c, &one);
    return c;
}

#ifdef PLUGIN
double multiply(void)
{
#ifdef STORED
    static __typeof__(dgemm_) *volatile stored = dgemm_;
    return stored == dgemm_ ? call(stored) : -1;
#else
    const int one = 1;
    double c = 0;
    dgemm_("N", "N", &one, &one, &one, &(double){1}, &c, &one, &c, &one, &(double){1}, &c, &one);
    return c;
#endif
}

#ifdef WAITS
static void *multiply_and_print(void *unused)
{
    printf("%g ", multiply());
    return unused;
}

__attribute__((constructor)) static void wait_for_a_call(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, multiply_and_print, NULL) == 0)
        pthread_join(thread, NULL);
}
#endif

#else
static void use(const char *how, void *handle)
{
    if (strcmp(how, "close") == 0) {
        dlclose(handle);
        return;
    }
    void *symbol = dlsym(handle, strcmp(how, "call") == 0 ? "multiply" : "dgemm_");
    double (*multiply)(void);
    __typeof__(dgemm_) *routine;
    memcpy(&multiply, &symbol, sizeof symbol);
    memcpy(&routine, &symbol, sizeof symbol);
    Dl_info found;
    if (!symbol || !dladdr(symbol, &found))
        printf("none ");
    else if (strcmp(how, "call") == 0)
        printf("%g ", multiply());
    else
        printf("%g %s %s ", call(routine), found.dli_fname, found.dli_sname);
}

static atomic_bool finished;

static void *keep_forking(void *file)
{
    int hung = 0;
    for (int forks = 0; !finished && forks < 300; forks++) {
        if (fork() == 0) {
            alarm(3);
            _exit(!dlopen(file, RTLD_NOW));
        }
        usleep(100);
    }
    int ended = 0;
    for (int status; wait(&status) > 0; ended++)
        hung += WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    /* The loader holds its lock for a moment itself, so a rare child hangs in any case. */
    printf("%s ", hung <= 1 + ended / 10 ? "few hangs" : "many hangs");
    return NULL;
}

int main(int count, char **words)
{
    static void *handles[512];
    size_t opened = 0;
    pthread_t forker;
    bool forking = false;
    for (int i = 1; i + 1 < count && opened < 512; i += 2) {
        const char *operand = words[i + 1];
        if (strcmp(words[i], "forks") == 0) {
            forking = pthread_create(&forker, NULL, keep_forking, words[i + 1]) == 0;
            continue;
        }
        if (strcmp(words[i], "open") != 0) {
            use(words[i], handles[strtoul(operand, NULL, 10) % 512]);
            continue;
        }
        handles[opened] = dlopen(words[++i + 1], (strchr(operand, 'l') ? RTLD_LAZY : RTLD_NOW) |
                                                     (strchr(operand, 'g') ? RTLD_GLOBAL : 0) |
                                                     (strchr(operand, 'd') ? RTLD_DEEPBIND : 0));
        if (!handles[opened++])
            printf("refused ");
    }
    finished = true;
    if (forking)
        pthread_join(forker, NULL);
    puts(dlsym(RTLD_DEFAULT, "dgemm_") ? "global" : "private");
    return 0;
}
#endif
