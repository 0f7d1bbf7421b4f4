#include "tune/candidate.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "experiment/axes.h"
#include "sys/self.h"

#include <stdlib.h>
#include <string.h>

/* Raising only one of glibc's thresholds switches off their adjustment, and makes things worse. */
#define GLIBC_KEEP                                                                                 \
    "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.top_pad="        \
    "67108864"
#define GLIBC_HUGE "glibc.malloc.hugetlb=1"
#define JEMALLOC_KEEP "dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0"

const struct candidate candidates[] = {
    {"fix", NULL, NULL, ""},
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

static void add_variable(json_t *words, const char *assignment)
{
    /* These are lists: the first library wins, and the last tunable or option. */
    static const struct {
        const char *name;
        char separator;
        bool ours_first;
    } lists[] = {
        {"LD_PRELOAD", ':', true}, {"GLIBC_TUNABLES", ':', false}, {"MALLOC_CONF", ',', false}};
    char *word = text_copy(assignment);
    for (size_t i = 0; i < LENGTH(lists); i++) {
        const char *theirs = getenv(lists[i].name);
        if (!theirs || !*theirs || !text_starts(assignment, lists[i].name))
            continue;
        const char *ours = assignment + strlen(lists[i].name) + 1;
        free(word);
        word = text_format("%s=%s%c%s", lists[i].name, lists[i].ours_first ? ours : theirs,
                           lists[i].separator, lists[i].ours_first ? theirs : ours);
    }
    if (!json_array_size(words))
        json_array_append_new(words, json_string("env"));
    json_array_append_new(words, value_of_text(word));
    free(word);
}

json_t *candidate_prefix(const struct candidate *candidate)
{
    json_t *words = json_array();
    if (candidate->malloc_library) {
        char *preload = text_format("LD_PRELOAD=%s", preload_file(candidate->malloc_library));
        add_variable(words, preload);
        free(preload);
    }
    json_t *variables = value_of_spaced(candidate->variables);
    for (size_t i = 0; i < json_array_size(variables); i++)
        add_variable(words, array_text(variables, i));
    json_decref(variables);
    if (candidate->fix) {
        json_t *options = value_of_spaced(candidate->fix);
        json_array_append_new(words, value_of_text(self_path()));
        json_array_append_new(words, json_string("fix"));
        json_array_extend(words, options);
        json_array_append_new(words, json_string("--"));
        json_decref(options);
    }
    return words;
}

json_t *threads_prefix(size_t threads)
{
    json_t *words = json_pack("[s]", "env");
    for (const char *const *name = blas_thread_variables; *name; name++)
        json_array_append_new(words, json_sprintf("%s=%zu", *name, threads));
    return words;
}
