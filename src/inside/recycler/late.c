/*
 * Makes the recycler a library that a running process can load, with RTLD_GLOBAL. The loader has
 * bound that process's calls already, so this writes our functions into each object's references.
 */
#include "inside/recycler/policy.h"
#include "inside/recycler/recycler.h"
#include "inside/runtime/object.h"
#include "inside/shared/variables.h"

#include <errno.h>

static struct found_object self;
static void (*next_announcer)(void);
static bool is_ready, was_refused;
static const char *outcome;

struct definer_search {
    const char *name;
    struct found_object *found;
};

static int find_definer(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct definer_search *search = argument;
    return object_keep(search->found, info) &&
           object_definition(&search->found->object, search->name, NULL);
}

/* The first object that defines a name, to which the loader has bound the calls of it. */
static bool definer_of(const char *name, struct found_object *found)
{
    return dl_iterate_phdr(find_definer, &(struct definer_search){name, found});
}

/* RTLD_DEFAULT will not do: it can give a stub of the program's, which would lead back here. */
void *next_scope(const char *name)
{
    struct found_object definer;
    void *handle =
        definer_of(name, &definer) ? dlopen(definer.info.dlpi_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return handle ? handle : RTLD_NEXT;
}

static bool is_bound_to(const struct object *definer, const char *name, uint64_t value)
{
    const Elf64_Sym *version = NULL;
    while ((version = object_definition(definer, name, version)))
        if (value == definer->info->dlpi_addr + version->st_value)
            return true;
    return false;
}

/* A call that has not been made yet, unless the object may be deep-bound to a definition of its
 * own. */
static bool would_bind_to(const struct found_object *definer, const struct object *object,
                          const char *name, const uint64_t *place)
{
    if (!object_holds(object->info, *place, 1) || !object_calls_through(object, place))
        return false;
    const uintptr_t nearest = object_function(object, name, true);
    struct found_object libc;
    return !nearest || object_holds(&definer->info, nearest, 1) ||
           (definer_of("nl_langinfo", &libc) && object_holds(&libc.info, nearest, 1));
}

/* A reference that the program or another library has pointed elsewhere is left. */
static void redirect(const struct object *object, const Elf64_Sym *symbol, uint64_t *place)
{
    const char *name = object->strings + symbol->st_name;
    const uintptr_t wrapper = *name == '_' ? 0 : object_function(&self.object, name, false);
    struct found_object definer;
    if (wrapper && definer_of(name, &definer) &&
        (is_bound_to(&definer.object, name, *place) ||
         would_bind_to(&definer, object, name, place)))
        was_refused |= !object_store(object, place, wrapper);
}

static int redirect_object(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct object object;
    if (!path_is_ours(info->dlpi_name) && object_open(&object, info))
        object_each_reference(&object, redirect);
    return 0;
}

/* Each library that is loaded later calls this; see hooks/loader.c. */
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED void __gmon_start__(void);
static void announce(void)
{
    const int saved_errno = errno;
    struct found_object caller;
    if (is_ready && object_find((uintptr_t)__builtin_return_address(0), &caller))
        redirect_object(&caller.info, 0, NULL);
    if (is_ready && was_refused)
        recycler_stop();
    if (next_announcer)
        next_announcer();
    errno = saved_errno;
}
void __gmon_start__(void) __attribute__((alias("announce")));
// NOLINTEND(bugprone-reserved-identifier)

/* Under a trace, another library of ours is the one that is told. */
static void follow_later_libraries(void)
{
    static const char name[] = "__gmon_start__";
    struct found_object definer;
    if (!definer_of(name, &definer) || definer.info.dlpi_addr == self.info.dlpi_addr)
        return;
    Elf64_Sym *symbol = object_definition(&definer.object, name, NULL);
    memcpy(&next_announcer, &(uintptr_t){definer.info.dlpi_addr + symbol->st_value},
           sizeof next_announcer);
    was_refused |= !object_store(&definer.object, &symbol->st_value,
                                 (uintptr_t)announce - definer.info.dlpi_addr);
}

static const char *start_late(void)
{
    if (!filters_are_harmless())
        return "no: a seccomp filter might end the process";
    if (!policy.glibc)
        return "no: its malloc is not glibc's, or recycling is switched off";
    if (!recycler_begin() || !object_find((uintptr_t)start_late, &self))
        return "no: a variable is wrong, the kernel refused a call, or overcommit is strict";
    dl_iterate_phdr(redirect_object, NULL);
    if (heaps_are_followed)
        next_redirect();
    follow_later_libraries();
    is_ready = true;
    if (!was_refused)
        return heaps_are_followed ? "all" : "mapped";
    recycler_stop();
    return "no: the kernel refused a change to a library's references";
}

/* It follows the others, and runs under the loader's lock, so no object is half loaded. */
__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;
    outcome = start_late();
    errno = saved_errno;
}

/* What is recycled: "all", "mapped" blocks only, or "no: " and the reason. */
EXPORTED const char *gemmfault_late_outcome(void);
const char *gemmfault_late_outcome(void)
{
    return outcome;
}
