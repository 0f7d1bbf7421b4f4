#include "tune/candidate.h"

#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "child/environment.h"
#include "experiment/axes.h"
#include "sys/self.h"

/* Raising only one of glibc's thresholds switches off their adjustment, and makes things worse. */
#define GLIBC_KEEP                                                                                 \
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.top_pad="        \
    "67108864"
#define GLIBC_HUGE "glibc.malloc.hugetlb=1"
#define JEMALLOC_KEEP "dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0"

const struct candidate candidates[] = {
    {"fix", NULL, NULL, ""},
    {"recycle", "recycle", NULL, NULL},
    {"fix-huge", NULL, NULL, "--huge yes --prefault none"},
    {"fix-populate", NULL, NULL, "--huge system --prefault populate"},
    {"fix-huge-populate", NULL, NULL, "--huge yes --prefault populate"},
    {"fix-huge-parallel", NULL, NULL, "--huge yes --prefault parallel"},
    {"glibc-keep", NULL, "GLIBC_TUNABLES=" GLIBC_KEEP, NULL},
    {"glibc-huge", NULL, "GLIBC_TUNABLES=" GLIBC_HUGE, NULL},
    {"glibc-keep-huge", NULL, "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE, NULL},
    {"glibc-keep-huge-fix", NULL, "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE,
     "--huge system --prefault parallel"},
    {"jemalloc", "jemalloc", NULL, NULL},
    {"jemalloc-keep-huge", "jemalloc", "MALLOC_CONF=thp:always," JEMALLOC_KEEP, NULL},
    {"mimalloc", "mimalloc", NULL, NULL},
    /* The options were renamed in version 2.1; a version passes over those it does not know. */
    {"mimalloc-keep-huge", "mimalloc",
     "MIMALLOC_LARGE_OS_PAGES=1 MIMALLOC_ALLOW_DECOMMIT=0 MIMALLOC_PURGE_DELAY=-1", NULL},
    {"tcmalloc", "tcmalloc", NULL, NULL},
    {"tcmalloc-keep", "tcmalloc", "TCMALLOC_RELEASE_RATE=0", NULL},
    {"numpy-no-huge", NULL, "NUMPY_MADVISE_HUGEPAGE=0", NULL},
    {NULL, NULL, NULL, NULL},
};

const char *candidate_name(size_t index)
{
    return candidates[index].name;
}

/* Takes over both. */
static json_t *treatment(json_t *variables, json_t *wrapper, const char *program)
{
    json_t *prefix =
        environment_words(variables, json_array_size(wrapper) ? array_text(wrapper, 0) : program);
    json_array_extend(prefix, wrapper);
    return json_pack("{so so so}", "prefix", prefix, "variables", variables, "wrapper", wrapper);
}

json_t *candidate_treatment(const struct candidate *candidate, const char *program)
{
    json_t *variables = json_object();
    struct error
        unused; /* The probe for the library finds the same, and the candidate is not run. */
    if (candidate->malloc_library)
        preload_into(variables, candidate->malloc_library, &unused);
    json_t *assignments = value_of_spaced(candidate->variables);
    for (size_t i = 0; i < json_array_size(assignments); i++)
        environment_assign(variables, array_text(assignments, i), environment_add);
    json_decref(assignments);
    json_t *wrapper = json_array();
    if (candidate->fix) {
        json_t *options = value_of_spaced(candidate->fix);
        json_array_append_new(wrapper, value_of_word(self_path()));
        json_array_append_new(wrapper, json_string("fix"));
        json_array_extend(wrapper, options);
        json_array_append_new(wrapper, json_string("--"));
        json_decref(options);
    }
    return treatment(variables, wrapper, program);
}

json_t *threads_treatment(size_t threads, const char *program)
{
    json_t *variables = json_object();
    for (const char *const *name = blas_thread_variables; *name; name++)
        environment_set(variables, *name, text_number((double)threads).text);
    return treatment(variables, json_array(), program);
}
