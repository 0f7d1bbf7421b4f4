#include "preload/fix.h"

#include "base/clock.h"
#include "prefault/prefault.h"
#include "preload/variables.h"
#include "sys/mapping.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Advice splits a mapping in up to three, and a process may have only so many. */
enum { NEW_MAPPINGS_MOST = 1024, ADVICES_BETWEEN_COUNTS = 64 };

static struct {
    bool always;
    int advice; /* 0 for none. */
    const struct prefault *prefault;
    bool verbose;
} settings;

static _Atomic uint64_t seen, prepared, advised, refused;
static atomic_int last_refusal;

/* Trimmed and in lower case. False if the variable is unset or empty. */
static bool read_word(const char *name, char word[static 32])
{
    const char *value = getenv(name);
    size_t length = 0;
    for (; value && *value && length < 31; value++)
        if (!isspace((unsigned char)*value))
            word[length++] = (char)tolower((unsigned char)*value);
    word[length] = '\0';
    return length > 0;
}

static double reject(const char *name, const char *accepted)
{
    dprintf(STDERR_FILENO, "gemmfault: %s takes %s; no output will be prepared\n", name, accepted);
    return INFINITY;
}

double fix_start(bool tracing)
{
    char word[32];
    settings.verbose = read_word(FIX_VERBOSE, word) && strcmp(word, "0") != 0;
    bool chosen = read_word(FIX_HUGE, word);
    settings.advice = !chosen || strcmp(word, "yes") == 0 ? MADV_HUGEPAGE
                      : strcmp(word, "no") == 0           ? MADV_NOHUGEPAGE
                                                          : 0;
    if (!settings.advice && strcmp(word, "system") != 0)
        return reject(FIX_HUGE, "yes, no or system");

    settings.prefault = read_word(FIX_PREFAULT, word) ? prefault_find(word) : &prefault_parallel;
    chosen |= *word != '\0';
    if (!settings.prefault || !settings.prefault->keeps_contents)
        return reject(FIX_PREFAULT, "none, touch, populate or parallel");

    char *end = word;
    const double least =
        read_word(FIX_MIN_BYTES, word) ? (double)strtoull(word, &end, 10) : FIX_MIN_BYTES_DEFAULT;
    if (*end || *word == '-')
        return reject(FIX_MIN_BYTES, "a number of bytes");

    const bool told = read_word(FIX_WHEN, word);
    if (told ? strcmp(word, "off") == 0 : tracing && !chosen)
        return INFINITY;
    settings.always = told ? strcmp(word, "always") == 0 : chosen;
    if (told && !settings.always && strcmp(word, "certain") != 0)
        return reject(FIX_WHEN, "certain, always or off");
    /* On several nodes the first touch decides where a page lives, which is the program's affair.
     */
    return !settings.always && memory_spans_nodes() ? (double)INFINITY : least;
}

static bool room_for_mappings(void)
{
    static _Atomic size_t attempts;
    static _Atomic size_t ceiling;
    static atomic_bool room;
    if (attempts++ % ADVICES_BETWEEN_COUNTS == 0) {
        const size_t count = mapping_count();
        const size_t half_limit = mapping_limit() / 2;
        if (!ceiling)
            ceiling =
                count + NEW_MAPPINGS_MOST < half_limit ? count + NEW_MAPPINGS_MOST : half_limit;
        room = count + 2 * (size_t)ADVICES_BETWEEN_COUNTS <= ceiling;
    }
    return room;
}

/* Only huge pages that lie wholly inside a dense output, so that memory does not grow. */
static bool advisable(const struct region *output, char **start, char **end)
{
    const size_t huge = huge_page_size();
    if (!settings.advice || !huge || output->stride - output->line_bytes > output->line_bytes / 8)
        return false;
    *start = align_up(output->base, huge);
    *end = align_down(output->base + region_extent(output), huge);
    return *start < *end;
}

/* Existing advice shows only in smaps, which in a very large process can cost more than it saves.
 */
static bool read_mapping(const struct region *output, bool *detailed, struct mapping_facts *facts)
{
    static _Atomic int64_t smaps_ns;
    const size_t extent = region_extent(output);
    if (*detailed && smaps_ns > (int64_t)extent) {
        smaps_ns = smaps_ns / 8 * 7;
        *detailed = false;
    }
    const int64_t start = clock_ns();
    const bool read = mapping_read(output->base, output->base + extent, *detailed, facts);
    if (*detailed)
        smaps_ns = clock_ns() - start;
    return read;
}

static void note_refusal(int refusal)
{
    if (refusal) {
        last_refusal = refusal;
        refused++;
    }
}

void fix_prepare(const struct call *call, const struct route *route)
{
    seen++;
    if ((!settings.always && call->shape.beta == 0) || call_fresh_share(call) == 0)
        return;
    const struct region *output = &call->output;
    char *start = NULL;
    char *end = NULL;
    bool advising = advisable(output, &start, &end) && room_for_mappings();
    struct mapping_facts facts;
    if (!read_mapping(output, &advising, &facts) || !facts.private_anonymous)
        return;
    if (advising && !facts.advised_small) {
        note_refusal(madvise(start, (size_t)(end - start), settings.advice) == 0 ? 0 : errno);
        advised++;
    }
    if (settings.prefault->apply) {
        int64_t threads = 1;
        if (settings.prefault == &prefault_parallel) {
            threads = library_threads(route->library);
            dlerror();
        }
        /* If this fails the BLAS faults the pages in itself, as it would have. */
        const int refusal = settings.prefault->apply(output, threads > 1 ? (size_t)threads : 1);
        note_refusal(refusal == ENOSYS ? prefault_touch.apply(output, 1) : refusal);
    }
    prepared++;
}

__attribute__((destructor)) static void report(void)
{
    if (settings.verbose)
        dprintf(STDERR_FILENO,
                "gemmfault: process %ld: %llu large outputs, %llu prepared, %llu advised\n",
                (long)getpid(), (unsigned long long)seen, (unsigned long long)prepared,
                (unsigned long long)advised);
    if (settings.verbose && refused)
        dprintf(STDERR_FILENO, "gemmfault: the kernel refused %llu requests, the last with: %s\n",
                (unsigned long long)refused, strerror(last_refusal));
}
