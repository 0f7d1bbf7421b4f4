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

routine spelling_find(void *library, const struct spelling *spelling, const char *name)
{
    char symbol[96];
    snprintf(symbol, sizeof symbol, "%s%s%s", spelling->prefix, name, spelling->suffix);
    return library_routine(library, symbol);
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

int spelling_integer_bits(void *library, const struct spelling *spelling)
{
    const routine ddot = spelling_find(library, spelling, "ddot");
    if (!ddot || dot_of_length(ddot, spelling->fortran, 1) != 9)
        return 0;
    /* This length is 1 in its low half and negative as a whole, for which ddot returns 0. */
    const double dot = dot_of_length(ddot, spelling->fortran, -INT64_C(0xffffffff));
    return dot == 9 ? 32 : dot == 0 ? 64 : 0;
}

routine openblas_routine(void *library, const char *name)
{
    static const struct spelling spellings[] = {{"openblas_", "", false},
                                                {"openblas_", "64_", false},
                                                {"scipy_openblas_", "", false},
                                                {"scipy_openblas_", "64_", false}};
    routine found = NULL;
    for (size_t i = 0; !found && i < sizeof spellings / sizeof *spellings; i++)
        found = spelling_find(library, &spellings[i], name);
    return found;
}

int64_t library_threads(void *library)
{
    routine get = openblas_routine(library, "get_num_threads");
    get = get ? get : library_routine(library, "MKL_Get_Max_Threads");
    if (get)
        return ((int (*)(void))get)();
    get = library_routine(library, "bli_thread_get_num_threads");
    if (!get)
        return 0;
    /* BLIS takes a count for each of its loops before a total; -1 is unset. */
    static const struct spelling getter = {"bli_thread_get_", "_nt", false};
    static const char *const loops[] = {"jc", "pc", "ic", "jr", "ir"};
    int64_t product = 1;
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
        const routine get_loop = spelling_find(library, &getter, loops[i]);
        const int ways = get_loop ? ((int (*)(void))get_loop)() : 1;
        product *= ways > 1 ? ways : 1;
    }
    const int total = ((int (*)(void))get)();
    return product > 1 || total < 1 ? product : total;
}
