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
    {.name = "fix", .fix = ""},
    {.name = "recycle", .malloc_library = "recycle"},
    {.name = "fix-huge", .fix = "--huge yes --prefault none"},
    {.name = "fix-populate", .fix = "--huge system --prefault populate"},
    {.name = "fix-huge-populate", .fix = "--huge yes --prefault populate"},
    {.name = "fix-huge-parallel", .fix = "--huge yes --prefault parallel"},
    {.name = "glibc-keep", .variables = "GLIBC_TUNABLES=" GLIBC_KEEP},
    {.name = "glibc-huge", .variables = "GLIBC_TUNABLES=" GLIBC_HUGE},
    {.name = "glibc-keep-huge", .variables = "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE},
    {.name = "glibc-keep-huge-fix",
     .variables = "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE,
     .fix = "--huge system --prefault parallel"},
    {.name = "jemalloc", .malloc_library = "jemalloc"},
    {.name = "jemalloc-keep-huge",
     .malloc_library = "jemalloc",
     .variables = "MALLOC_CONF=thp:always," JEMALLOC_KEEP},
    {.name = "mimalloc", .malloc_library = "mimalloc"},
    /* The options were renamed in version 2.1; a version passes over those it does not know. */
    {.name = "mimalloc-keep-huge",
     .malloc_library = "mimalloc",
     .variables = "MIMALLOC_LARGE_OS_PAGES=1 MIMALLOC_ALLOW_DECOMMIT=0 MIMALLOC_PURGE_DELAY=-1"},
    {.name = "tcmalloc", .malloc_library = "tcmalloc"},
    {.name = "tcmalloc-keep", .malloc_library = "tcmalloc", .variables = "TCMALLOC_RELEASE_RATE=0"},
    {.name = "numpy-no-huge", .variables = "NUMPY_MADVISE_HUGEPAGE=0"},
    {0},
};

const char *candidate_name(size_t index)
{
    return candidates[index].name;
}

/* Takes over both. */
static struct settings treatment(json_t *variables, json_t *wrapper, const char *program)
{
    struct settings settings = settings_none();
    settings.variables = variables;
    settings.wrapper = wrapper;
    settings.prefix =
        environment_words(variables, json_array_size(wrapper) ? array_text(wrapper, 0) : program);
    json_array_extend(settings.prefix, wrapper);
    return settings;
}

struct settings plain_treatment(void)
{
    return treatment(json_object(), json_array(), "");
}

void treatment_free(struct settings *treatment)
{
    json_decref(treatment->variables);
    json_decref(treatment->wrapper);
    json_decref(treatment->prefix);
}

struct settings candidate_treatment(const struct candidate *candidate, const char *program)
{
    json_t *variables = json_object();
    /* The probe for the library fails in the same way, and the candidate is then not run. */
    struct error unused;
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

struct settings threads_treatment(size_t threads, const char *program)
{
    json_t *variables = json_object();
    for (const char *const *name = blas_thread_variables; *name; name++)
        environment_set(variables, *name, text_number((double)threads).text);
    return treatment(variables, json_array(), program);
}
