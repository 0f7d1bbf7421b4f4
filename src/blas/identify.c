#include "blas/blas.h"

#include "base/record.h"
#include "base/text.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static const char *call_for_text(routine get)
{
    return get ? ((const char *(*)(void))get)() : NULL;
}

static void set_word_after(json_t *sample, const char *key, const char *text, const char *lead)
{
    const char *at = text ? strstr(text, lead) : NULL;
    if (at) {
        at += strlen(lead);
        record_give_text(sample, key, text_format("%.*s", (int)strcspn(at, " -"), at));
    }
}

static bool is_openblas(void *library, json_t *sample)
{
    static const char *const models[] = {"serial", "pthread", "openmp"};
    const char *config = call_for_text(openblas_routine(library, "get_config"));
    if (!config)
        return false;
    set_word_after(sample, "blas_version", config, "OpenBLAS ");
    record_set_text(sample, "blas_kernel",
                    call_for_text(openblas_routine(library, "get_corename")));
    const routine parallel = openblas_routine(library, "get_parallel");
    const int model = parallel ? ((int (*)(void))parallel)() : -1;
    if (model >= 0 && model <= 2)
        record_set_text(sample, "blas_threading", models[model]);
    return true;
}

/* It has names of OpenBLAS's and of Netlib's too. Its kernel is the library that it passes calls
 * to. */
static bool is_flexiblas(void *library, json_t *sample)
{
    if (!library_routine(library, FLEXIBLAS_THREADS_GETTER))
        return false;
    const routine version = library_routine(library, "flexiblas_get_version");
    const routine backend = library_routine(library, "flexiblas_current_backend");
    int parts[3] = {0};
    char name[128] = "";
    if (version) {
        ((void (*)(int *, int *, int *))version)(&parts[0], &parts[1], &parts[2]);
        record_give_text(sample, "blas_version",
                         text_format("%d.%d.%d", parts[0], parts[1], parts[2]));
    }
    if (backend && ((int (*)(char *, size_t))backend)(name, sizeof name) > 0)
        record_set_text(sample, "blas_kernel", name);
    return true;
}

static bool is_mkl(void *library, json_t *sample)
{
    const routine version = library_routine(library, "MKL_Get_Version_String");
    if (!version)
        return false;
    char text[256] = "";
    ((void (*)(char *, int))version)(text, sizeof text - 1);
    set_word_after(sample, "blas_version", text, "Version ");
    /* A request for no layer in particular returns the one in force. */
    static const char *const layers[] = {"openmp", "serial", "openmp", "openmp", "tbb"};
    const routine layer = library_routine(library, "MKL_Set_Threading_Layer");
    const int code = layer ? ((int (*)(int))layer)(-1) : -1;
    if (code >= 0 && code <= 4)
        record_set_text(sample, "blas_threading", layers[code]);
    return true;
}

static bool blis_has(void *library, const char *query)
{
    const routine get = library_routine(library, query);
    return get && ((int (*)(void))get)();
}

static bool is_blis(void *library, json_t *sample)
{
    const char *version = call_for_text(library_routine(library, "bli_info_get_version_str"));
    if (!version)
        return false;
    record_set_text(sample, "blas_version", version);
    const routine query = library_routine(library, "bli_arch_query_id");
    const routine name = library_routine(library, "bli_arch_string");
    if (query && name)
        record_set_text(sample, "blas_kernel",
                        ((const char *(*)(int))name)(((int (*)(void))query)()));
    record_set_text(sample, "blas_threading",
                    blis_has(library, "bli_info_get_enable_openmp")     ? "openmp"
                    : blis_has(library, "bli_info_get_enable_pthreads") ? "pthread"
                                                                        : "serial");
    return true;
}

static int names_blis(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    return strcmp(object->dlpi_name, *(const char **)path) == 0 &&
           segments_hold_text(object, BLIS_THREADS_VARIABLE, SIZE_MAX);
}

static const char *library_name(void *library, const char *path, json_t *sample)
{
    if (is_flexiblas(library, sample))
        return "FlexiBLAS";
    if (is_openblas(library, sample))
        return "OpenBLAS";
    if (is_mkl(library, sample))
        return "MKL";
    /* BLIS built as libblas.so.3 exports nothing of its own, but names the variable it reads. */
    if (is_blis(library, sample) || dl_iterate_phdr(names_blis, &path))
        return "BLIS";
    if (!dlsym(library, "CBLAS_CallFromC"))
        return NULL;
    record_set_text(sample, "blas_threading", "serial");
    return "Netlib";
}

void blas_identify(const struct blas *blas, json_t *sample)
{
    const union {
        routine function;
        void *object;
    } gemm = {blas->routines[ROUTINE_gemm]};
    Dl_info found;
    const char *path = dladdr(gemm.object, &found) ? found.dli_fname : "";
    record_give_text(sample, "blas_path", realpath(path, NULL));
    record_set_text(sample, "blas_name", library_name(blas->library, path, sample));
    const int bits = ddot_integer_bits(spelling_find(blas->library, blas->spelling, "ddot"),
                                       blas->spelling->fortran);
    if (bits)
        record_set_real(sample, "blas_integer_bits", bits);
    if (blas->threads)
        record_set_count(sample, "threads_used", blas->threads);
}
