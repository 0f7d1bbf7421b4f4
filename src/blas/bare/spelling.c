#include "blas/bare/spelling.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
#if !defined __x86_64__ && !defined __aarch64__
    /* Elsewhere, as on ppc64le and riscv64, a callee may rely on an int being sign-extended. */
    if (!fortran)
        return 0;
#endif
    if (!ddot || dot_of_length(ddot, fortran, 1) != 9)
        return 0;
    /* This length is 1 in its low half and negative as a whole, for which ddot returns 0. */
    const double dot = dot_of_length(ddot, fortran, -INT64_C(0xffffffff));
    return dot == 9 ? 32 : dot == 0 ? 64 : 0;
}

routine openblas_routine_by(symbol_finder *find, void *library, const char *name)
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
    return openblas_routine_by(library_routine, library, name);
}

struct thread_getters thread_getters_find(symbol_finder *find, void *library)
{
    static const struct spelling blis = {"bli_thread_get_", "", false};
    static const char *const loops[BLIS_LOOPS] = {"jc_nt", "pc_nt", "ic_nt", "jr_nt", "ir_nt"};
    struct thread_getters getters = {.total = find(library, FLEXIBLAS_THREADS_GETTER)};
    if (!getters.total)
        getters.total = openblas_routine_by(find, library, "get_num_threads");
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

static int ask_environment(const char *name)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

/* BLIS takes a count for each of its loops before a total; -1 is unset. */
static int64_t blis_threads(const struct thread_getters *getters)
{
    static const char *const variables[BLIS_LOOPS] = {"BLIS_JC_NT", "BLIS_PC_NT", "BLIS_IC_NT",
                                                      "BLIS_JR_NT", "BLIS_IR_NT"};
    int64_t product = 1;
    for (size_t i = 0; i < BLIS_LOOPS; i++) {
        const int ways =
            getters->from_environment ? ask_environment(variables[i]) : ask(getters->blis_loops[i]);
        product *= ways > 1 && ways < 4096 ? ways : 1;
    }
    const int total = getters->from_environment
                          ? ask_environment(getenv(BLIS_THREADS_VARIABLE) ? BLIS_THREADS_VARIABLE
                                                                          : "OMP_NUM_THREADS")
                          : ask(getters->blis_total);
    return product > 1 || total < 1 ? product : total;
}

int64_t thread_getters_count(const struct thread_getters *getters)
{
    return getters->blis_total || getters->from_environment ? blis_threads(getters)
                                                            : ask(getters->total);
}

bool segments_hold_text(const struct dl_phdr_info *object, const char *text, size_t bytes_most)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            segment->p_filesz <= bytes_most && memmem(start, segment->p_filesz, text, strlen(text)))
            return true;
    }
    return false;
}
