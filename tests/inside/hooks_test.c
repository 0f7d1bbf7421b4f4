/* The BLAS hooks themselves, put before a real library by hand, so that a sanitizer can watch. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/heap.h"
#include "child/environment.h"
#include "inside/hooks/watch.h"
#include "inside/runtime/segment.h"
#include "inside/shared/variables.h"
#include "program/run/run.h"
#include "sys/installed.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS = 200 };

typedef void cblas_gemm(int order, int trans_a, int trans_b, int n, int m, int k, double alpha,
                        const double *a, int lda, const double *b, int ldb, double beta, double *c,
                        int ldc);
typedef void fortran_syrk(const char *uplo, const char *trans, const int *n, const int *k,
                          const double *alpha, const double *a, const int *lda, const double *beta,
                          double *c, const int *ldc);

static int hook_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct object object;
    if (object_open(&object, info) && bindings_add(&object))
        bindings_redirect(&object);
    return 0;
}

/* Each matrix ends with its last element, so that a sanitizer sees any access beyond it. */
static double *matrix(int lines, int length, int step, size_t *bytes)
{
    *bytes = (size_t)((lines - 1) * step + length) * sizeof(double);
    return heap_array(*bytes, 1);
}

static bool same_products(routine plain, routine hooked, bool is_syrk, uint64_t *seed)
{
    const int n = 1 + (int)random_below(seed, 400);
    const int m = is_syrk ? n : 1 + (int)random_below(seed, 400);
    const int k = 1 + (int)random_below(seed, 4);
    const bool row_major = !is_syrk && random_below(seed, 2);
    const int length = row_major ? m : n;
    const int ldc = length + (int)random_below(seed, 2) * (int)random_below(seed, 900);
    const double beta = (double)random_below(seed, 2);
    const char *uplo = random_below(seed, 2) ? "U" : "l";
    size_t bytes;
    double *a = matrix(k, 400, 400, &bytes);
    for (size_t i = 0; i < bytes / sizeof *a; i++)
        a[i] = random_unit(seed);
    double *c[2];
    for (size_t i = 0; i < 2; i++) {
        c[i] = matrix(row_major ? n : m, length, ldc, &bytes);
        const routine call = i ? hooked : plain;
        if (is_syrk)
            ((fortran_syrk *)call)(uplo, "N", &n, &k, &(double){1}, a, &n, &beta, c[i], &ldc);
        else
            ((cblas_gemm *)call)(row_major ? CBLAS_ROW_MAJOR : CBLAS_COLUMN_MAJOR, CBLAS_NO_TRANS,
                                 CBLAS_NO_TRANS, n, m, k, 1, a, row_major ? k : n, a,
                                 row_major ? m : k, beta, c[i], ldc);
    }
    const bool same = *c[0] != 0 && memcmp(c[0], c[1], bytes) == 0;
    free(c[0]);
    free(c[1]);
    free(a);
    return same;
}

static uint64_t calls_in(const struct call_ledger *ledger, enum routine_id id)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < LEDGER_SHAPES; i++) {
        const struct ledger_entry *entry = &ledger->measured.entries[i];
        if (entry->described && entry->shape.understood && entry->shape.routine == id)
            calls += entry->finished;
    }
    return calls;
}

/* As trace and fix do, with every output of interest. NULL if it cannot be done. */
static const struct call_ledger *listen_to_the_hooks(void)
{
    json_t *variables = json_pack("{ss ss ss}", FIX_WHEN, "always", FIX_MIN_BYTES, "0",
                                  "OPENBLAS_NUM_THREADS", "1");
    struct error error;
    const struct call_ledger *ledger =
        filter_trial(variables, &error) &&
                sharing_create(TALLY_VARIABLE, sizeof *tally, TALLY_MAGIC, variables, &error)
            ? sharing_create(LEDGER_VARIABLE, sizeof *ledger, LEDGER_MAGIC, variables, &error)
            : NULL;
    environment_apply(variables);
    json_decref(variables);
    return ledger && watch_start() ? ledger : NULL;
}

int main(void)
{
    const struct call_ledger *ledger = listen_to_the_hooks();
    void *library = dlopen(BLAS_USUAL, RTLD_NOW);
    tap_check(ledger && library, "the hooks have found the ledger, and OpenBLAS is loaded");
    if (!ledger || !library)
        return tap_done();
    static const char *const names[] = {"cblas_dgemm", "dsyrk_"};
    const routine plain[] = {library_routine(library, names[0]),
                             library_routine(library, names[1])};
    dl_iterate_phdr(hook_object, NULL);
    uint64_t seed = 1;
    for (size_t i = 0; i < LENGTH(names); i++) {
        const routine hooked = library_routine(library, names[i]);
        const struct binding *binding = binding_of_hook((uintptr_t)hooked);
        tap_check(binding && binding->target == plain[i], "the loader finds a hook for %s",
                  names[i]);
        size_t same = 0;
        for (size_t call = 0; call < CALLS; call++)
            same += same_products(plain[i], hooked, i == 1, &seed);
        tap_check(same == CALLS && calls_in(ledger, i ? ROUTINE_syrk : ROUTINE_gemm) == CALLS,
                  "%d seeded calls of it give the same bytes, and are each recorded", CALLS);
    }
    tap_check(tally->large_outputs == 2 * CALLS && tally->prepared_outputs > 0,
              "every output was looked at, and some were prepared");
    return tap_done();
}
