/* Tells on standard error of each thread that is started with CPUs of its own. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    cpu_set_t cpus;
    Dl_info owner;
    void *code;
    memcpy(&code, &start_routine, sizeof code);
    if (attr && dladdr(code, &owner) && strstr(owner.dli_fname, "gemmfault") &&
        pthread_attr_getaffinity_np(attr, sizeof cpus, &cpus) == 0)
        fprintf(stderr, "a helper on %d other CPUs\n", CPU_COUNT(&cpus));
    __typeof__(pthread_create) *next;
    memcpy(&next, &(void *){dlsym(RTLD_NEXT, "pthread_create")}, sizeof next);
    return next(newthread, attr, start_routine, arg);
}
