/*
 * Does a cache of RDMA registrations hear of every page that leaves? Built with one of -DUCX,
 * -DOPAL and -DOFI, this is a library that listens through that software. Built with none, it is a
 * program that links only that library, so that the listener comes after libc, as under MPI.
 * The program prints each way in which pages left unheard, and then how many were heard.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool listen_start(void);
/* Registers a page, and then says whether its registration has been ended. */
void listen_to(char *page);
bool listen_heard(void);

#if defined UCX || defined OPAL || defined OFI
static char *watched;
static bool heard;

static void note(const char *start, size_t bytes)
{
    heard |= start <= watched && watched < start + bytes;
}

void listen_to(char *page)
{
    watched = page;
    heard = false;
}

bool listen_heard(void)
{
    return heard;
}
#endif

#if defined UCX
#include <ucm/api/ucm.h>

static void on_unmap(ucm_event_type_t type, ucm_event_t *event, void *unused)
{
    (void)type;
    (void)unused;
    note(event->vm_unmapped.address, event->vm_unmapped.size);
}

bool listen_start(void)
{
    return ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, on_unmap, NULL) == UCS_OK;
}

#elif defined OPAL
/* Open MPI installs no header for what its caches call. */
extern char opal_memory_base_framework[];
int opal_init(int *count, char ***words);
int mca_base_framework_open(void *framework, int flags);
int opal_mem_hooks_register_release(void (*hook)(void *, size_t, void *, bool), void *context);

static void on_release(void *start, size_t bytes, void *unused, bool from_malloc)
{
    (void)unused;
    (void)from_malloc;
    note(start, bytes);
}

bool listen_start(void)
{
    return opal_init(NULL, NULL) == 0 &&
           mca_base_framework_open(opal_memory_base_framework, 0) == 0 &&
           opal_mem_hooks_register_release(on_release, NULL) == 0;
}

#elif defined OFI
/*
 * libfabric starts its hooks only for an RDMA device. So they are taken from its static library,
 * and this file stands in for the cache that they report to.
 */
#include <pthread.h>

#pragma GCC visibility push(hidden)
typedef int monitor_function(void *monitor);
extern monitor_function **memhooks_monitor;
char core_prov[256];
/* Its code cannot reach libc's from a shared library, so the heap must not grow once it has begun.
 */
void *__curbrk; // NOLINT(bugprone-reserved-identifier)
pthread_mutex_t mm_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t mm_list_rwlock = PTHREAD_RWLOCK_INITIALIZER;

static int nothing(void *unused)
{
    (void)unused;
    return 0;
}
monitor_function ofi_monitor_init __attribute__((alias("nothing")));
monitor_function ofi_monitor_cleanup __attribute__((alias("nothing")));
monitor_function fi_log_enabled __attribute__((alias("nothing")));
monitor_function fi_log __attribute__((alias("nothing")));
monitor_function fi_strerror __attribute__((alias("nothing")));

void ofi_monitor_notify(void *monitor, const void *start, size_t bytes)
{
    (void)monitor;
    note(start, bytes);
}
#pragma GCC visibility pop

/* A monitor's functions are init, cleanup and start, in that order. */
bool listen_start(void)
{
    monitor_function **function = memhooks_monitor;
    while (*function != ofi_monitor_init)
        function++;
    return function[2](memhooks_monitor) == 0;
}

#else
enum { BYTES = 64 << 20 };
static int heard_count;

static char *filled(char *start)
{
    if (!start || start == MAP_FAILED)
        exit(9);
    return memset(start, 1, BYTES);
}

static char *watch(char *block)
{
    char *page = block + BYTES / 2 - (uintptr_t)(block + BYTES / 2) % (uintptr_t)getpagesize();
    listen_to(page);
    return page;
}

/* If the page is no longer there, the listener has to know. */
static bool judge(const char *way, char *page)
{
    unsigned char resident = 0;
    const bool left = mincore(page, 1, &resident) != 0 || !(resident & 1);
    if (left && !listen_heard())
        printf("unheard: %s\n", way);
    heard_count += left && listen_heard();
    return left;
}

static char *mapped(void)
{
    return filled(mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int main(void)
{
    free(malloc(1));
    if (!listen_start())
        return 2;
    char *first = filled(malloc(BYTES));
    char *second = filled(malloc(BYTES));
    char *page = watch(second);
    char *volatile moved = realloc(second, 8 * (size_t)BYTES);
    judge("realloc", page);
    /* fix keeps this one, until the program needs the room. */
    page = watch(first);
    free(first);
    if (!judge("free", page)) {
        mapped();
        mapped();
        judge("giving up a kept block", page);
    }
    char *own = mapped();
    page = watch(own);
    madvise(own, BYTES, MADV_DONTNEED);
    judge("madvise", page);
    page = watch(filled(own));
    munmap(own, BYTES);
    judge("munmap", page);
    printf("%d heard\n", heard_count);
    free(moved);
    return 0;
}
#endif
