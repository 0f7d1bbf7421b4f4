#include "inside/recycler/glibc.h"

#include "inside/runtime/next.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* As in glibc's malloc.h. */
enum { OPTION_TRIM = -1, OPTION_PAD = -2, OPTION_MAP = -3, OPTION_MAP_MOST = -4 };

struct glibc glibc = {.map_threshold = GLIBC_PAD_BYTES, .trim_threshold = GLIBC_PAD_BYTES};
THREAD_LOCAL bool glibc_is_running;

static atomic_bool is_set; /* By the user, or by the program. */

static bool tunes(const char *name)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    return tunables && strstr(tunables, name);
}

bool glibc_start(void)
{
    static const char *const settings[][2] = {{"MALLOC_TRIM_THRESHOLD_", "malloc.trim_threshold"},
                                              {"MALLOC_TOP_PAD_", "malloc.top_pad"},
                                              {"MALLOC_MMAP_THRESHOLD_", "malloc.mmap_threshold"},
                                              {"MALLOC_MMAP_MAX_", "malloc.mmap_max"},
                                              {"MALLOC_PERTURB_", "malloc.perturb"}};
    bool in_environment = tunes("malloc.hugetlb") || tunes("malloc.tcache_max");
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        in_environment |= getenv(settings[i][0]) || tunes(settings[i][1]);
    glibc.is_malloc = !tunes("mem.tagging");
    glibc.is_steered = glibc.is_malloc && !in_environment && !is_set;
    glibc_apply();
    return glibc.is_malloc;
}

static void set(int option, size_t bytes)
{
    if (glibc.is_steered)
        next.mallopt(option, (int)smaller(bytes, INT_MAX));
}

void glibc_apply(void)
{
    set(OPTION_MAP, glibc.map_threshold);
    set(OPTION_TRIM, glibc.trim_threshold + glibc.more_trim);
    set(OPTION_PAD, GLIBC_PAD_BYTES + glibc.more_pad);
}

int glibc_option(int option, int value)
{
    if (option <= OPTION_TRIM && option >= OPTION_MAP_MOST) {
        is_set = true;
        glibc.is_steered = false;
    }
    /* This may be the first call of all. */
    next.free(NULL);
    return next.mallopt ? next.mallopt(option, value) : 0;
}

bool glibc_note_unmapped(size_t bytes)
{
    if (bytes <= glibc.map_threshold || bytes > ALWAYS_MAPPED_BYTES)
        return false;
    glibc.map_threshold = bytes;
    glibc.trim_threshold = 2 * bytes;
    glibc_apply();
    return true;
}

size_t glibc_mapped_bytes(const struct request *request)
{
    const size_t bytes = request->size + spare_for(request);
    return (bytes + 2 * (size_t)HEADER_BYTES - 9 + page_size()) & -page_size();
}

char *glibc_allocate(size_t size, uint8_t alignment_log)
{
    return alignment_log ? next.memalign((size_t)1 << alignment_log, size) : next.malloc(size);
}

/* A mapped block stays mapped, however far it shrinks. */
char *glibc_map(const struct request *request, size_t top_bytes)
{
    char *start =
        glibc_allocate(request->size + top_bytes + ALWAYS_MAPPED_BYTES, request->alignment_log);
    char *shrunk =
        start && header_of(start) & IS_MAPPED ? next.realloc(start, request->size) : NULL;
    if (!shrunk)
        next.free(start);
    return shrunk;
}

char *glibc_carve(size_t size, uint8_t alignment_log)
{
    set(OPTION_MAP, ALWAYS_MAPPED_BYTES);
    char *start = glibc_allocate(size, alignment_log);
    glibc_apply();
    return start;
}

/* Another thread may put the threshold back at any moment. */
char *glibc_new_handle(void)
{
    enum { TRIES = 16 };
    for (int i = 0; i < TRIES; i++) {
        char *handle = glibc_carve(HANDLE_BYTES, 0);
        if (!handle || !(header_of(handle) & IS_MAPPED))
            return handle;
        next.free(handle);
    }
    return NULL;
}

bool glibc_trim(char *handle, size_t least)
{
    set(OPTION_PAD, GLIBC_PAD_BYTES);
    set(OPTION_TRIM, least);
    char *shrunk = next.realloc(handle, 1);
    glibc_apply();
    /* Another thread can take the room in between. The handle must not move up and pin the top. */
    char *grown = next.realloc(shrunk, HANDLE_BYTES);
    if (grown != handle)
        next.free(grown ? grown : shrunk);
    return grown == handle;
}
