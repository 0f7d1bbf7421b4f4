#include "blas/spelling.h"

#include <dlfcn.h>
#include <stdio.h>

routine library_routine(void *library, const char *symbol)
{
    const union {
        void *object;
        routine function;
    } found = {dlsym(library, symbol)};
    return found.function;
}

static routine find_spelt(symbol_finder *find, void *library, const struct spelling *spelling,
                          const char *name)
{
    char symbol[96];
    snprintf(symbol, sizeof symbol, "%s%s%s", spelling->prefix, name, spelling->suffix);
    return find(library, symbol);
}

routine spelling_find(void *library, const struct spelling *spelling, const char *name)
{
    return find_spelt(library_routine, library, spelling, name);
}

static double dot_of_length(routine ddot, bool fortran, int64_t length)
{
    typedef double by_value(int64_t, const double *, int64_t, const double *, int64_t);
    typedef double by_reference(const int64_t *, const double *, const int64_t *, const double *,
                                const int64_t *);
    const double three = 3;
    const int64_t step = 1;
    return fortran ? ((by_reference *)ddot)(&length, &three, &step, &three, &step)
                   : ((by_value *)ddot)(length, &three, step, &three, step);
}

int ddot_integer_bits(routine ddot, bool fortran)
{
    if (!ddot || dot_of_length(ddot, fortran, 1) != 9)
        return 0;
    /* This length is 1 in its low half and negative as a whole, for which ddot returns 0. */
    const double dot = dot_of_length(ddot, fortran, -INT64_C(0xffffffff));
    return dot == 9 ? 32 : dot == 0 ? 64 : 0;
}

static routine find_openblas(symbol_finder *find, void *library, const char *name)
{
    static const struct spelling spellings[] = {{"openblas_", "", false},
                                                {"openblas_", "64_", false},
                                                {"scipy_openblas_", "", false},
                                                {"scipy_openblas_", "64_", false}};
    routine found = NULL;
    for (size_t i = 0; !found && i < sizeof spellings / sizeof *spellings; i++)
        found = find_spelt(find, library, &spellings[i], name);
    return found;
}

routine openblas_routine(void *library, const char *name)
{
    return find_openblas(library_routine, library, name);
}

struct thread_getters thread_getters_find(symbol_finder *find, void *library)
{
    static const struct spelling blis = {"bli_thread_get_", "", false};
    static const char *const loops[BLIS_LOOPS] = {"jc_nt", "pc_nt", "ic_nt", "jr_nt", "ir_nt"};
    struct thread_getters getters = {.total = find_openblas(find, library, "get_num_threads")};
    if (!getters.total)
        getters.total = find(library, "MKL_Get_Max_Threads");
    if (!getters.total)
        getters.blis_total = find_spelt(find, library, &blis, "num_threads");
    for (size_t i = 0; getters.blis_total && i < BLIS_LOOPS; i++)
        getters.blis_loops[i] = find_spelt(find, library, &blis, loops[i]);
    return getters;
}

static int ask(routine getter)
{
    return getter ? ((int (*)(void))getter)() : 0;
}

int64_t thread_getters_count(const struct thread_getters *getters)
{
    if (!getters->blis_total)
        return ask(getters->total);
    /* BLIS takes a count for each of its loops before a total; -1 is unset. */
    int64_t product = 1;
    for (size_t i = 0; i < BLIS_LOOPS; i++) {
        const int ways = ask(getters->blis_loops[i]);
        product *= ways > 1 ? ways : 1;
    }
    const int total = ask(getters->blis_total);
    return product > 1 || total < 1 ? product : total;
}
