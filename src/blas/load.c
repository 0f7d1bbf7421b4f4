/* Opens a BLAS and puts a thread count in force. */
#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "sys/files.h"
#include "sys/installed.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SPELLING(prefix, suffix, fortran) {#prefix, #suffix, fortran},
static const struct spelling spellings[] = {CBLAS_SPELLINGS(SPELLING, false)
                                                FORTRAN_SPELLINGS(SPELLING, true)};

const char *const blas_thread_variables[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                                             "BLIS_NUM_THREADS", "MKL_NUM_THREADS", NULL};

double blas_address_space(size_t threads)
{
    /* A 128 MiB buffer and a stack for each thread, one more buffer, and the library's code. */
    return ((128 + 16) * (double)threads + 128 + 96) * 0x1p20;
}

bool blas_check_room(double bytes, struct error *error)
{
    /* Strict overcommit ignores MAP_NORESERVE; the heuristic mode would refuse one large piece. */
    void *room = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return UNSUPPORTED(error, "the case needs %s more address space than the limits leave (%s)",
                           text_size(bytes).text, strerror(errno));
    munmap(room, (size_t)bytes);
    return true;
}

/* Some builds heed only the environment, and only as they load. */
static void request_threads(size_t threads)
{
    static const char *const overrides[] = {"BLIS_JC_NT", "BLIS_PC_NT", "BLIS_IC_NT",
                                            "BLIS_JR_NT", "BLIS_IR_NT", "MKL_DOMAIN_NUM_THREADS"};
    char *count = text_format("%zu", threads);
    for (const char *const *name = blas_thread_variables; *name; name++)
        setenv(*name, count, 1);
    for (size_t i = 0; i < LENGTH(overrides); i++)
        unsetenv(overrides[i]);
    setenv("MKL_DYNAMIC", "FALSE", 1);
    free(count);
}

struct thread_watch {
    atomic_bool done;
    atomic_size_t looks;
    double most;
};

static double thread_count(void)
{
    char *status = sys_read("/proc/self/status");
    const double count = field_number(status, "Threads");
    free(status);
    return count;
}

static void *watch_threads(void *argument)
{
    struct thread_watch *watch = argument;
    for (; !watch->done; watch->looks++) {
        watch->most = fmax(watch->most, thread_count());
        clock_sleep(2e-4);
    }
    return NULL;
}

/* For a library that cannot be asked: counts the threads that exist while it multiplies. */
static size_t observe_threads(const struct blas *blas, char type, double before_loading)
{
    const struct shape shape = {
        .type = type, .trans_a = 'N', .trans_b = 'N', .n = 512, .m = 512, .k = 64};
    struct thread_watch watch = {.most = NAN};
    pthread_t watcher;
    if (isnan(before_loading) || pthread_create(&watcher, NULL, watch_threads, &watch) != 0)
        return 0;
    void *input = heap_array(shape.n * shape.k, shape_element_bytes(&shape));
    void *output = heap_array(shape.n * shape.m, shape_element_bytes(&shape));
    while (watch.looks < 40) {
        blas_call(blas, &shape, input, input, output);
        clock_sleep(2e-4); /* Joined threads stay counted for a moment. */
    }
    watch.done = true;
    pthread_join(watcher, NULL);
    free(output);
    free(input);
    /* The watcher is one too many, and the caller's own thread one too few. */
    return watch.most > before_loading ? (size_t)(watch.most - before_loading) : 0;
}

/* A program may call one of MKL's interface layers, which needs others that it does not name. */
static void *open_library(const char *name)
{
    const char *slash = strrchr(name, '/');
    const char *file = slash ? slash + 1 : name;
    const char *version = strstr(file, "lp64.so");
    if (!text_starts(file, "libmkl_") || !version)
        return dlopen(name, RTLD_NOW | RTLD_LOCAL);
    setenv("MKL_INTERFACE_LAYER", version[-1] == 'i' ? "ILP64" : "LP64", 1);
    char *whole =
        text_format("%.*slibmkl_rt%s", (int)(file - name), name, version + strlen("lp64"));
    void *library = dlopen(whole, RTLD_NOW | RTLD_LOCAL);
    free(whole);
    return library;
}

bool blas_load(struct blas *blas, const char *name, char type, size_t threads, json_t *sample,
               struct error *error)
{
    if (threads)
        request_threads(threads);
    const double before_loading = thread_count();
    char *file = installed_blas_file(name);
    *blas = (struct blas){.library = open_library(file)};
    free(file);
    if (!blas->library)
        return UNSUPPORTED(error, "cannot load the BLAS: %s%s", dlerror(),
                           strpbrk(name, "./") ? "" : "; gemmfault info lists the short names");
    for (size_t i = 0; !blas->routines[ROUTINE_gemm] && i < LENGTH(spellings); i++) {
        blas->spelling = &spellings[i];
        for (enum routine_id id = ROUTINE_gemm; id < ROUTINE_COUNT; id++) {
            char *typed = text_format("%c%s", type, routine_layouts[id].name);
            blas->routines[id] = spelling_find(blas->library, blas->spelling, typed);
            free(typed);
        }
    }
    if (!blas->routines[ROUTINE_gemm])
        return UNSUPPORTED(error, "%s has no %cgemm under any known spelling", name, type);

    /* As it loads, OpenBLAS caps the count at the CPUs; its setter does not. */
    routine set_threads = library_routine(blas->library, "flexiblas_set_num_threads");
    if (!set_threads)
        set_threads = openblas_routine(blas->library, "set_num_threads");
    if (threads && set_threads)
        ((void (*)(int))set_threads)((int)threads);
    const struct thread_getters getters = thread_getters_find(library_routine, blas->library);
    const int64_t stated = thread_getters_count(&getters);
    blas->threads = stated > 0 ? (size_t)stated : observe_threads(blas, type, before_loading);
    blas_identify(blas, sample);
    return true;
}
