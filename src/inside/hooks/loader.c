/* Learns from the loader when libraries come and go, and has each new one hooked. */
#include "base/bare/clock.h"
#include "inside/hooks/hooks.h"
#include "inside/hooks/watch.h"
#include "inside/runtime/runtime.h"
#include "inside/shared/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

static routine next_dladdr;
static pid_t first_process; /* 0 until the first announcement. */
static bool hooking;
static size_t startup_objects; /* These head the loader's list for good. */

/* The loader's list, and its counts of the objects that it has ever added and removed. */
struct loaded_objects {
    size_t objects;
    unsigned long long added, removed;
};

static struct loaded_objects surveyed;

static int count_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct loaded_objects *census = argument;
    *census = (struct loaded_objects){census->objects + 1, info->dlpi_adds, info->dlpi_subs};
    return 0;
}

struct visit {
    size_t skipped;
    void (*action)(const struct object *object);
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct visit *visit = argument;
    struct object object;
    if (visit->skipped)
        visit->skipped--;
    else if (object_open(&object, info))
        visit->action(&object);
    return 0;
}

/* New objects join the end of the list. Some may have left again, so a few old ones can be met. */
static void visit_new_objects(const struct loaded_objects *now,
                              void (*action)(const struct object *))
{
    const unsigned long long added = surveyed.objects ? now->added - surveyed.added : now->objects;
    struct visit visit = {added < now->objects ? now->objects - (size_t)added : 0, action};
    dl_iterate_phdr(visit_object, &visit);
}

static bool found_definitions;

#ifdef __GLIBC__
static bool calls_announcer;

static void note_announcer(const char *name)
{
    calls_announcer |= strcmp(name, "__gmon_start__") == 0;
}

static bool announces_itself(const struct object *object)
{
    calls_announcer = false;
    object_each_import(object, note_announcer);
    return calls_announcer;
}
#else
#define announces_itself(object) true
#endif

static void hook_definitions(const struct object *object)
{
    if (!bindings_add(object)) {
        trace_note_imports(object);
        return;
    }
    found_definitions = true;
    /* It may have been in use long before another library brought it to light. */
    if (startup_objects && !announces_itself(object))
        watch_note_unhooked(object->info->dlpi_name, "any routine", UNHOOKED_UNANNOUNCED);
}

static void survey(void)
{
    struct loaded_objects now = {0};
    dl_iterate_phdr(count_object, &now);
    if (now.removed != surveyed.removed)
        bindings_sweep();
    found_definitions = false;
    visit_new_objects(&now, hook_definitions);
    if (found_definitions)
        visit_new_objects(&now, bindings_redirect);
    startup_objects = startup_objects ? startup_objects : now.objects;
    surveyed = now;
}

struct call_origin {
    uintptr_t caller;
    size_t place;
    bool is_news;
};

/*
 * Only an object from dlopen() announces itself under the loader's lock. One of the first cannot
 * bring news, and might meet another thread's libraries half relocated.
 */
static int find_origin(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct call_origin *origin = argument;
    if (info->dlpi_adds == surveyed.added)
        return 1;
    origin->is_news = origin->place++ == startup_objects;
    return origin->is_news || object_holds(info, origin->caller, 1);
}

/*
 * A survey holds the lock on the loader's list, which a child that was forked meanwhile would never
 * get. So surveys and forks take turns, though neither waits for ever.
 */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static THREAD_LOCAL bool forking_in_turn;

static bool await_turn(void)
{
    for (const int64_t start = clock_ns(); atomic_flag_test_and_set(&busy); sched_yield())
        if (seconds_since(start) > 1)
            return false;
    return true;
}

static void before_fork(void)
{
    forking_in_turn = filters_are_harmless() && await_turn();
}

static void after_fork(void)
{
    if (forking_in_turn)
        atomic_flag_clear(&busy);
}

static void announce(void *caller)
{
    /* A library that does not need libc can be started before it. */
    if (!first_process && !environ)
        return;
    const int saved_errno = errno;
    if (!filters_are_harmless() || !await_turn()) {
        errno = saved_errno;
        return;
    }
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    if (!first_process) {
        first_process = getpid();
        next_dladdr = library_routine(RTLD_NEXT, "dladdr");
        hooking = watch_start() && pthread_atfork(before_fork, after_fork, after_fork) == 0;
    }
    struct call_origin origin = {.caller = (uintptr_t)caller};
    if (hooking && dl_iterate_phdr(find_origin, &origin) && origin.is_news)
        survey();
    pthread_setcancelstate(cancelling, NULL);
    errno = saved_errno;
    atomic_flag_clear(&busy);
}

__attribute__((constructor)) static void start(void)
{
    if (!first_process)
        announce(NULL);
}

#ifdef __GLIBC__
/*
 * glibc's start-up code, which is linked into every library, calls this for the profiler's sake if
 * anything defines it: after relocation, and before the library's constructors. Wrapping dlopen()
 * instead would change where it searches, which depends on its caller.
 */
// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED void __gmon_start__(void);
void __gmon_start__(void)
{
    announce(__builtin_return_address(0));
}
// NOLINTEND(bugprone-reserved-identifier)
#else
/* musl's start-up code calls nothing, but its dlopen() does not care who calls it. */
EXPORTED void *dlopen(const char *file, int mode)
{
    void *handle = ((void *(*)(const char *, int))library_routine(RTLD_NEXT, "dlopen"))(file, mode);
    announce(NULL);
    return handle;
}
#endif

/* Programs ask which library a routine is in, as R does for sessionInfo(). */
EXPORTED int dladdr(const void *address, Dl_info *info)
{
    const struct binding *binding = binding_of_hook((uintptr_t)address);
    const routine next = next_dladdr ? next_dladdr : library_routine(RTLD_NEXT, "dladdr");
    const int found = ((int (*)(const void *, Dl_info *))next)(
        binding ? word_address((register_word)binding->target) : address, info);
    if (found && binding) {
        info->dli_sname = binding->symbol->name;
        info->dli_saddr = word_address((register_word)address);
    }
    return found;
}

/* Not in a forked child, where a thread that is gone may hold the lock on the loader's list. */
__attribute__((destructor)) static void report_unannounced(void)
{
    if (!hooking || !filters_are_harmless() || getpid() != first_process)
        return;
    struct loaded_objects now = {0};
    dl_iterate_phdr(count_object, &now);
    visit_new_objects(&now, bindings_report_missed);
}
