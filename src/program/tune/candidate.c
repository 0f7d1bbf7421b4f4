#include "program/tune/candidate.h"

#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "child/environment.h"
#include "program/trace/tracing.h"
#include "sys/self.h"

#include <stdlib.h>
#include <string.h>

/* Raising only one of glibc's thresholds switches off their adjustment, and makes things worse. */
#define GLIBC_KEEP                                                                                 \
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.top_pad="        \
    "67108864"
#define GLIBC_HUGE "glibc.malloc.hugetlb=1"
/*
 * The options were renamed in version 2.1; a version passes over those it does not know. Version
 * 2.0 keeps a large block only in a reserve, and gives none above 1 GiB huge pages.
 */
#define MIMALLOC_KEEP_HUGE                                                                         \
    "MIMALLOC_LARGE_OS_PAGES=1 MIMALLOC_ALLOW_DECOMMIT=0 MIMALLOC_PURGE_DELAY=-1 "                 \
    "MIMALLOC_RESERVE_OS_MEMORY=1GiB"

enum {
    REFAULTS = 1 << PROBLEM_REFAULTS,
    FIRST_TOUCHES = 1 << PROBLEM_FIRST_TOUCHES,
    CALLS = 1 << PROBLEM_CALLS,
    UNEXPLAINED = 1 << PROBLEM_UNEXPLAINED,
    SPARSE_HUGE = 1 << PROBLEM_SPARSE_HUGE,
    MAPPINGS = 1 << PROBLEM_MAPPINGS,
    ANY_HEAP = REFAULTS | FIRST_TOUCHES | UNEXPLAINED,
};

const struct candidate candidates[] = {
    {.name = "fix",
     .summary = "gemmfault fix with no options.",
     .fix = "",
     .addresses = ANY_HEAP | MAPPINGS | CALLS,
     .priority = 1},
    {.name = "fix-no-clear",
     .summary = "The same with --clear no.",
     .fix = "--clear no",
     .addresses = REFAULTS,
     .priority = 5,
     .loses_zeros = true},
    {.name = "recycle",
     .summary = "The recycler of fix, without its prefault.",
     .malloc_library = "recycle",
     .conditions = WITH_GLIBC},
    {.name = "fix-huge",
     .summary = "Huge pages for fresh BLAS outputs.",
     .fix = "--recycle no --huge yes --prefault none",
     .addresses = CALLS,
     .priority = 10,
     .conditions = WITH_THP_ON_REQUEST},
    {.name = "fix-populate",
     .summary = "Fresh BLAS outputs are prefaulted by the calling thread.",
     .fix = "--recycle no --huge system --prefault populate",
     .addresses = CALLS,
     .priority = 11},
    {.name = "fix-huge-populate",
     .summary = "The same, in huge pages.",
     .fix = "--recycle no --huge yes --prefault populate",
     .conditions = WITH_THP_ON_REQUEST},
    {.name = "fix-huge-parallel",
     .summary = "Fresh BLAS outputs are prefaulted in huge pages, by several threads.",
     .fix = "--recycle no --huge yes --prefault parallel",
     .addresses = CALLS,
     .priority = 2},
    {.name = "glibc-keep",
     .summary = "glibc's malloc takes all blocks from its heap, and never gives it back.",
     .variables = "GLIBC_TUNABLES=" GLIBC_KEEP,
     .loses_zeros = true,
     .conditions = WITH_GLIBC},
    {.name = "glibc-huge",
     .summary = "glibc's malloc asks for huge pages. This needs glibc 2.35.",
     .variables = "GLIBC_TUNABLES=" GLIBC_HUGE,
     .addresses = FIRST_TOUCHES,
     .priority = 6,
     .harms_sparse = true,
     .conditions = WITH_GLIBC_HUGE},
    {.name = "glibc-keep-huge",
     .summary = "Both of those.",
     .variables = "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE,
     .addresses = ANY_HEAP,
     .priority = 3,
     .harms_sparse = true,
     .loses_zeros = true,
     .conditions = WITH_GLIBC},
    {.name = "glibc-keep-huge-fix",
     .summary = "Both of those, and fresh BLAS outputs are prefaulted by several threads.",
     .variables = "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE,
     .fix = "--recycle no --huge system --prefault parallel",
     .loses_zeros = true,
     .conditions = WITH_GLIBC},
    {.name = "glibc-keep-huge-one-arena",
     .summary = "Both of those, with one heap for all threads, since the others still map blocks "
                "above 64 MiB. Only where worker threads allocate.",
     .variables = "GLIBC_TUNABLES=" GLIBC_KEEP ":" GLIBC_HUGE ":glibc.malloc.arena_max=1",
     .addresses = ANY_HEAP,
     .priority = 4,
     .harms_sparse = true,
     .loses_zeros = true,
     .conditions = WITH_GLIBC | WITH_WORKERS},
    {.name = "jemalloc",
     .summary = "jemalloc in place of malloc.",
     .malloc_library = "jemalloc",
     .loses_zeros = true},
    {.name = "jemalloc-keep-huge",
     .summary = "The same, keeping freed memory, in huge pages.",
     .malloc_library = "jemalloc",
     .variables = "MALLOC_CONF=" JEMALLOC_KEEP_HUGE,
     .addresses = ANY_HEAP,
     .priority = 7,
     .harms_sparse = true,
     .loses_zeros = true},
    {.name = "mimalloc",
     .summary = "mimalloc in place of malloc.",
     .malloc_library = "mimalloc",
     .loses_zeros = true},
    {.name = "mimalloc-keep-huge",
     .summary = "The same, keeping freed memory, in huge pages.",
     .malloc_library = "mimalloc",
     .variables = MIMALLOC_KEEP_HUGE,
     .addresses = ANY_HEAP,
     .priority = 9,
     .harms_sparse = true,
     .loses_zeros = true},
    {.name = "tcmalloc",
     .summary = "tcmalloc in place of malloc.",
     .malloc_library = "tcmalloc",
     .loses_zeros = true},
    {.name = "tcmalloc-keep",
     .summary = "The same, keeping freed memory.",
     .malloc_library = "tcmalloc",
     .variables = "TCMALLOC_RELEASE_RATE=0",
     .addresses = REFAULTS | UNEXPLAINED,
     .priority = 8,
     .harms_sparse = true,
     .loses_zeros = true},
    {.name = "numpy-no-huge",
     .summary = "NumPy does not ask for huge pages.",
     .variables = "NUMPY_MADVISE_HUGEPAGE=0",
     .conditions = WITH_THP_ON_REQUEST},
    {.name = "torch-huge",
     .summary = "PyTorch asks for huge pages for its tensors. Only where PyTorch allocates.",
     .variables = "THP_MEM_ALLOC_ENABLE=1",
     .allocator = "torch",
     .conditions = WITH_THP_ON_REQUEST,
     .addresses = REFAULTS | FIRST_TOUCHES,
     .priority = 5},
    {.name = "cpython-malloc",
     .summary = "CPython takes its small objects from malloc, under fix. Only where it maps memory "
                "for them.",
     .variables = "PYTHONMALLOC=malloc",
     .fix = "",
     .allocator = "cpython",
     .conditions = WITH_GLIBC,
     .addresses = MAPPINGS,
     .priority = 2},
    {.name = "arrow-malloc",
     .summary = "Arrow takes its memory from malloc, under fix. Only where it maps its own.",
     .variables = "ARROW_DEFAULT_MEMORY_POOL=system",
     .fix = "",
     .allocator = "arrow",
     .conditions = WITH_GLIBC,
     .addresses = MAPPINGS,
     .priority = 2,
     .loses_zeros = true},
    {.name = "arrow-keep-huge",
     .summary = "Arrow's own allocator keeps freed memory, in huge pages. Only there too.",
     .variables = "JE_ARROW_MALLOC_CONF=" JEMALLOC_KEEP_HUGE " " MIMALLOC_KEEP_HUGE,
     .allocator = "arrow",
     .addresses = MAPPINGS,
     .priority = 3,
     .loses_zeros = true},
    {.name = "polars-keep-huge",
     .summary = "The same for Polars. Only where it maps memory.",
     .variables = "POLARS_THP=1 _RJEM_MALLOC_CONF=" JEMALLOC_KEEP_HUGE,
     .allocator = "polars",
     .addresses = MAPPINGS,
     .priority = 2,
     .loses_zeros = true},
    {.name = "duckdb-keep-huge",
     .summary = "The same for DuckDB. Only where it maps memory.",
     .variables = "DUCKDB_JE_MALLOC_CONF=" JEMALLOC_KEEP_HUGE,
     .allocator = "duckdb",
     .addresses = MAPPINGS,
     .priority = 2,
     .loses_zeros = true},
    {.name = "thp-off",
     .summary = "The program gets no transparent huge pages. Only where it could have them.",
     .fix = "--recycle no --thp no --huge system --prefault none",
     .conditions = WITH_THP,
     .addresses = SPARSE_HUGE,
     .priority = 12,
     .gains_otherwise = true},
    {.name = "numa-interleave",
     .summary = "Pages are spread over all NUMA nodes, by numactl. Only where there are several.",
     .wrapper = "numactl --interleave=all",
     .conditions = WITH_NODES,
     .addresses = FIRST_TOUCHES,
     .priority = 6,
     .gains_otherwise = true},
    {0},
};

const char *candidate_name(size_t index)
{
    return candidates[index].name;
}

const struct candidate *candidate_find(const char *name)
{
    const struct candidate *candidate = candidates;
    while (candidate->name && strcmp(candidate->name, name) != 0)
        candidate++;
    return candidate->name ? candidate : NULL;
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
    json_t *wrapper = value_of_spaced(candidate->wrapper);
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

json_t *treatment_script(const struct settings *treatment)
{
    const size_t words = json_array_size(treatment->wrapper);
    const bool by_fix = strcmp(array_text(treatment->wrapper, 1), "fix") == 0 &&
                        !array_holds(treatment->wrapper, "--thp");
    if (!json_is_object(treatment->variables) || (words && !by_fix))
        return NULL;
    json_t *lines = environment_exports(treatment->variables);
    if (by_fix) {
        json_t *asking = json_copy(treatment->wrapper);
        json_array_set_new(asking, words - 1, json_string("--print-env"));
        char *command = value_command(asking);
        json_array_append_new(lines, json_sprintf("eval \"$(%s)\"", command));
        free(command);
        json_decref(asking);
    }
    return lines;
}
