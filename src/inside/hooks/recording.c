#include "base/bare/clock.h"
#include "inside/hooks/watch.h"
#include "inside/runtime/runtime.h"
#include "inside/runtime/segment.h"
#include "sys/bare/mapping.h"
#include "sys/bare/proc.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#pragma weak gemmfault_note_call

enum { PROBES_MOST = 24 };

static struct call_ledger *ledger;
static size_t measured_places, counted_places;
/* Of this process, whose faults are counted as one. */
static _Atomic uint64_t calls_begun, calls_running;

static void forget_other_threads(void)
{
    calls_running = 0;
}

struct program_counts *trace_start(void)
{
    ledger = shared_attach(LEDGER_VARIABLE, sizeof *ledger, LEDGER_MAGIC);
    if (!ledger)
        return NULL;
    measured_places = shared_places(ledger->measured.entries, LEDGER_SHAPES, LEDGER_SHAPES / 8,
                                    sizeof(struct ledger_entry));
    counted_places = shared_places(ledger->counted.entries, LEDGER_SHAPES, LEDGER_SHAPES / 8,
                                   sizeof(struct ledger_entry));
    pthread_atfork(NULL, NULL, forget_other_threads);
    return &ledger->program_counts;
}

/* As realpath(), which needs more stack than a program's thread may have. */
static bool resolve(const char *path, char whole[static LEDGER_PATH_MOST])
{
    const int file = open(*path ? path : "/proc/self/exe", O_PATH | O_CLOEXEC);
    if (file < 0)
        return false;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const ssize_t length = readlinkat(AT_FDCWD, link, whole, LEDGER_PATH_MOST);
    close(file);
    if (length <= 0 || length == LEDGER_PATH_MOST)
        return false;
    whole[length] = '\0';
    return true;
}

uint8_t trace_note_library(const char *path)
{
    char whole[LEDGER_PATH_MOST];
    path = resolve(path, whole) ? whole : path;
    uint64_t hash = 1;
    for (const char *at = path; *at; at++)
        hash = mix(hash, (unsigned char)*at);
    for (size_t i = 0; i < LEDGER_LIBRARIES && strlen(path) < LEDGER_PATH_MOST; i++) {
        bool is_new;
        if (!slot_take(&ledger->libraries[i].hash, hash | 1, &is_new))
            continue;
        if (is_new)
            memcpy(ledger->libraries[i].path, path, strlen(path) + 1);
        return (uint8_t)(i + 1);
    }
    return 0;
}

void trace_note_unhooked(const char *path, enum unhooked why)
{
    const uint8_t library = trace_note_library(path);
    ledger->unhooked = (struct unhooked_routine){library, (uint8_t)why};
}

static bool is_routine(const char *name, const char *stem)
{
    const char *rest = strncasecmp(name, stem, strlen(stem)) == 0 ? name + strlen(stem) : NULL;
    return rest && !rest[strspn(rest, "_64")];
}

static void note_import(const char *name)
{
    const char *bare =
        strncmp(name, "scipy_", strlen("scipy_")) == 0 ? name + strlen("scipy_") : name;
    bare = strncmp(bare, "cblas_", strlen("cblas_")) == 0 ? bare + strlen("cblas_") : bare;
    if (!*bare || !strchr("sdczgSDCZ", *bare))
        return;
    for (size_t i = 0; i < UNSEEN_STEMS; i++)
        if (is_routine(*bare == 'g' ? bare : bare + 1, unseen_stems[i]) &&
            !atomic_exchange(&ledger->unseen[i].taken, true))
            strncat(ledger->unseen[i].name, name, UNSEEN_NAME_MOST - 1);
}

void trace_note_imports(const struct object *object)
{
    /* LAPACK imports all of the BLAS, which says nothing of the program. */
    if (ledger && !object_definition(object, "dgetrf_", NULL))
        object_each_import(object, note_import);
}

static struct ledger_entry *entry_for(struct ledger_table *table, size_t places,
                                      const struct call_shape *shape)
{
    uint64_t beta;
    memcpy(&beta, &shape->beta, sizeof beta);
    const uint64_t kind = (uint64_t)shape->type | (uint64_t)shape->trans_a << 8 |
                          (uint64_t)shape->trans_b << 16 | (uint64_t)shape->library << 24 |
                          (uint64_t)shape->routine << 32 | (uint64_t)shape->row_major << 40 |
                          (uint64_t)shape->right << 41 | (uint64_t)shape->lower << 42;
    uint64_t hash = mix(mix(mix(1, kind), beta), (uint64_t)shape->pad);
    hash = mix(mix(mix(mix(hash, (uint64_t)shape->n), (uint64_t)shape->m), (uint64_t)shape->k),
               (uint64_t)shape->batch) |
           UINT64_C(1) << 63;
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        struct ledger_entry *entry = &table->entries[(hash + probe) & (places - 1)];
        bool is_new;
        if (!slot_take(&entry->hash, hash, &is_new))
            continue;
        if (is_new) {
            table->in_use = true;
            entry->shape = *shape;
            entry->described = true;
        }
        return entry;
    }
    return &table->entries[LEDGER_SHAPES];
}

struct ledger_entry *trace_count(const struct call *call, double output_bytes)
{
    const struct call_shape *shape = &call->shape;
    /* LAPACK makes short vectors of every length, which would fill the table. */
    if (routine_takes(shape->routine, ARGUMENT_step_c) &&
        output_bytes < (double)ledger->measured_bytes)
        return NULL;
    const bool large =
        output_bytes >= (double)ledger->measured_bytes ||
        (double)shape->n * (double)shape->m * (double)shape->k * (double)shape->batch >=
            LEDGER_WORK_MEASURED;
    /* A call that is not understood may be of any size, and can at least be timed. */
    const bool measured = !shape->understood || large;
    struct ledger_entry *entry = measured ? entry_for(&ledger->measured, measured_places, shape)
                                          : entry_for(&ledger->counted, counted_places, shape);
    atomic_fetch_add_explicit(&entry->calls, 1, memory_order_relaxed);
    return measured ? entry : NULL;
}

void trace_begin(struct watch *watch)
{
    watch->fresh = watch->call.writes && call_fresh_share(&watch->call) >= 0.5;
    watch->overlapped = calls_running++ > 0;
    watch->calls_begun = ++calls_begun;
    watch->faults = faults_so_far(RUSAGE_SELF);
    watch->start_ns = clock_ns();
}

/* Readings that walk page tables get a hundredth of the run, and 20 ms to start with. */
static void sample(struct ledger_entry *entry, const struct watch *watch,
                   const struct binding *binding)
{
    const struct region *output = &watch->call.output;
    const int64_t start = clock_ns();
    entry->page_offset = (uintptr_t)output->base % page_size();
    if (!entry->threads)
        entry->threads = thread_getters_count(&binding->threads);
    /* A shape's first look matters most, and must outlast one hiccup of the machine. */
    const int64_t allowance_ns = entry->huge_samples ? 20000000 : 200000000;
    if (ledger->sampling_ns > allowance_ns + (start - ledger->start_ns) / 100)
        return;
    const double share = region_huge_share(output);
    if (share >= 0) {
        entry->huge_millionths += (uint64_t)(share * 1e6 + 0.5);
        entry->huge_samples++;
    }
    struct mapping_facts facts;
    const char *middle = output->base + region_extent(output) / 2;
    if (region_extent(output) >= huge_page_size() && !atomic_exchange(&entry->advice_read, true) &&
        mapping_read(middle, middle + 1, true, &facts)) {
        entry->advised_huge = facts.advised_huge;
        entry->advised_small = facts.advised_small;
    }
    ledger->sampling_ns += clock_ns() - start;
}

void trace_end(const struct watch *watch, const struct binding *binding)
{
    const int64_t spent = clock_ns() - watch->start_ns;
    const uint64_t faults = faults_so_far(RUSAGE_SELF) - watch->faults;
    struct ledger_entry *entry = watch->entry;
    entry->overlapped += watch->overlapped || calls_begun != watch->calls_begun;
    calls_running--;
    entry->nanoseconds += (uint64_t)spent;
    entry->faults += faults;
    entry->fresh += watch->fresh;
    const uint64_t finished = ++entry->finished;
    if (!watch->call.writes)
        return;
    if (!(finished & (finished - 1)) || finished % 256 == 0)
        sample(entry, watch, binding);
    /* A prime, so that lines which take turns with one shape are all met. */
    if (gemmfault_note_call && (finished <= 8 || finished % 251 == 0))
        gemmfault_note_call((uint32_t)(entry - ledger->measured.entries), watch->call.output.base);
}
