#include "preload/route.h"

#include "preload/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct object {
    uintptr_t address; /* Finds the object that holds it; if 0... */
    size_t skip;       /* ...the one after this many. */
    uintptr_t start, end;
    char name[PATH_MAX];
};

static int match_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct object *object = argument;
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const uintptr_t from = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        const uintptr_t to = from + info->dlpi_phdr[i].p_memsz;
        if (info->dlpi_phdr[i].p_type == PT_LOAD) {
            start = from < start ? from : start;
            end = to > end ? to : end;
        }
    }
    if (object->address ? object->address < start || object->address >= end : object->skip-- > 0)
        return 0;
    object->start = start;
    object->end = end;
    snprintf(object->name, sizeof object->name, "%s", info->dlpi_name);
    return 1;
}

static bool find_object(struct object *object, uintptr_t address, size_t skip)
{
    *object = (struct object){.address = address, .skip = skip};
    return dl_iterate_phdr(match_object, object) != 0;
}

static bool is_hook(void *symbol)
{
    static const char here;
    Dl_info found;
    Dl_info own;
    return dladdr(symbol, &found) && dladdr(&here, &own) && found.dli_fbase == own.dli_fbase;
}

static void *open_loaded(const char *name)
{
    return *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* In an object and its dependencies. */
static void *lookup_in(const char *name, const char *symbol)
{
    void *handle = open_loaded(name);
    void *found = handle ? dlsym(handle, symbol) : NULL;
    if (handle)
        dlclose(handle);
    return found && !is_hook(found) ? found : NULL;
}

/*
 * In the loader's order: the global scope, then the caller's own. A caller that does not link its
 * BLAS itself was served by some other object that is loaded, and there must be no doubt which.
 */
static void *lookup(const char *symbol, const struct object *caller, bool *ambiguous)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    found = found ? found : lookup_in(caller->name, symbol);
    if (found)
        return found;
    struct object other;
    for (size_t i = 0; find_object(&other, 0, i); i++) {
        void *candidate = lookup_in(other.name, symbol);
        *ambiguous |= found && candidate && candidate != found;
        found = candidate ? candidate : found;
    }
    return found;
}

const struct route *route_discover(struct hook *hook, void *caller)
{
    const int saved_errno = errno;
    watch_start();
    struct object object;
    if (!find_object(&object, (uintptr_t)caller, 0)) /* Code that was made at run time. */
        object = (struct object){.start = (uintptr_t)caller, .end = (uintptr_t)caller + 1};
    bool ambiguous = false;
    const union {
        void *object;
        routine function;
    } target = {lookup(hook->symbol, &object, &ambiguous)};
    struct route *route = calloc(1, sizeof *route);
    /* A wrapper that jumps to the routine leaves its own caller's address, which names no BLAS. */
    if (!target.object || ambiguous || !route) {
        dprintf(STDERR_FILENO, "gemmfault: the program called %s, %s\n", hook->symbol,
                !route      ? "and memory ran out"
                : ambiguous ? "and which of its BLAS libraries it meant cannot be told; run it "
                              "without trace or fix"
                            : "which no loaded library defines");
        _exit(127);
    }
    /* Both handles stay open, so that neither end of a route can be unloaded and replaced. */
    open_loaded(object.name);
    *route = (struct route){.caller_start = object.start,
                            .caller_bytes = object.end - object.start,
                            .target = target.function};
    if (find_object(&object, (uintptr_t)target.object, 0) &&
        (route->library = open_loaded(object.name)))
        route->integer_bits = spelling_integer_bits(route->library, &hook->spelling);
    route->ledger_library = watch_note_library(object.name);
    dlerror();

    route->next = hook->routes;
    while (!atomic_compare_exchange_weak(&hook->routes, &route->next, route))
        continue;
    errno = saved_errno;
    return route;
}
