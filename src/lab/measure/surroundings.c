#include "lab/measure/measure.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "engine/warning.h"
#include "prefault/prefault.h"
#include "sys/cpus.h"
#include "sys/mitigations.h"
#include "sys/nodes.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool footprint_fits(const struct footprint *need, const struct trial *trial, const char *advice,
                    struct error *error)
{
    const json_t *machine = trial->machine;
    const char *numa = record_text(trial->axes, "numa");
    const char *node = text_starts(numa, "node:") ? numa + strlen("node:") : "";
    const double resident = need->resident * 1.01; /* Page tables. */
    const double mapped = need->resident + need->reserved;
    const double pool = record_real(machine, "hugetlb_available_bytes");
    const struct {
        double needed, there;
        const char *what, *limit;
    } limits[] = {
        {need->hugetlb, isnan(pool) ? 0 : pool, "hugetlb pages", "the pool (vm.nr_hugepages) has"},
        {resident, record_real(machine, "memory_available_bytes"), "memory", "the machine has"},
        {resident, record_real(machine, "cgroup_available_bytes"), "memory",
         "the cgroup's limit leaves"},
        {resident, value_real(json_object_get(record_get(machine, "numa_available_bytes"), node)),
         "memory", "the node has"},
        {mapped + need->hugetlb, record_real(machine, "address_limit_bytes"), "address space",
         "ulimit -v or -d leaves"},
        {mapped, record_real(machine, "commit_available_bytes"), "address space",
         "strict overcommit leaves"},
    };
    for (size_t i = 0; i < LENGTH(limits); i++)
        if (limits[i].needed > 0 && limits[i].needed > limits[i].there)
            return UNSUPPORTED(error, "this case needs %s of %s, and %s %s available; %s",
                               text_size(limits[i].needed).text, limits[i].what, limits[i].limit,
                               text_size(limits[i].there).text, advice);
    return true;
}

static bool confirm_preload(const char *value, json_t *sample, struct error *error)
{
    if (*value && strcmp(value, "none") != 0 && !preload_is_loaded(value))
        return UNSUPPORTED(error, "--preload: the loader could not preload %s; is it installed?",
                           preload_file(value));
    Dl_info found;
    if (dladdr(dlsym(RTLD_DEFAULT, "malloc"), &found))
        record_give_text(sample, "malloc_path", realpath(found.dli_fname, NULL));
    return true;
}

static bool is_set(const json_t *axes, const char *name, const char *neutral)
{
    return record_has(axes, name) && !record_is(axes, name, neutral);
}

bool surroundings_prepare_environment(const json_t *axes, json_t *variables, struct error *error)
{
    if (is_set(axes, "env", "none"))
        environment_assign(variables, record_text(axes, "env"), environment_set);
    return !is_set(axes, "preload", "none") ||
           preload_into(variables, record_text(axes, "preload"), error);
}

bool surroundings_apply(const json_t *axes, json_t *sample, struct error *error)
{
    if (is_set(axes, "cpus", "all") && !cpus_confine(record_text(axes, "cpus"), error))
        return false;
    prefault_note_cpus();
    if (is_set(axes, "numa", "default") && !nodes_set_policy(record_text(axes, "numa"), error))
        return false;
    if (is_set(axes, "mitigate", "system") &&
        !speculation_restrict(record_text(axes, "mitigate"), error))
        return false;
    record_give_text(sample, "speculation", speculation_state());
    return confirm_preload(record_text(axes, "preload"), sample, error);
}

bool surroundings_suit_allocator(const json_t *axes, const struct allocator *allocator,
                                 struct error *error)
{
    if (record_is(axes, "huge", "hugetlb") && !(allocator->traits & ALLOCATOR_MAPS))
        return MISUSE(error,
                      "--huge hugetlb needs an allocator that maps its own memory, such as mmap, "
                      "not --alloc %s",
                      allocator->name);
    return true;
}

struct pool_request surroundings_pool_request(const struct trial *trial, size_t bytes)
{
    const json_t *axes = trial->axes;
    return (struct pool_request){
        .bytes = bytes,
        .paging = paging_of(axes, trial->machine, (double)bytes),
        .locking = {lock_find(record_text(axes, "lock")), record_count(axes, "spins"),
                    trial->settings.lock_time},
        .slots = record_has(axes, "slots") ? record_count(axes, "slots") : OVERFLOW_SLOTS,
        .cached_bytes_most = record_has(axes, "cache") ? record_count(axes, "cache") : SIZE_MAX,
    };
}

double surroundings_cpus(const json_t *axes, const json_t *machine)
{
    return is_set(axes, "cpus", "all") ? (double)cpus_in_list(record_text(axes, "cpus"))
                                       : record_real(machine, "cpus_usable");
}

void surroundings_review_threads(const json_t *row, double threads, json_t *result)
{
    const json_t *machine = record_get(result, "machine");
    const double cpus = surroundings_cpus(row, machine);
    const double quota = record_real(machine, "cpu_quota");
    if (threads > cpus)
        warn(result, WARNING_OVERSUBSCRIBED, row,
             "%.0f threads share %.0f CPU%s, so times include waiting for one", threads, cpus,
             cpus == 1 ? "" : "s");
    else if (threads > quota)
        warn(result, WARNING_OVERSUBSCRIBED, row,
             "the cgroup's quota is %g CPUs for %.0f threads, so times include being throttled",
             quota, threads);
}
