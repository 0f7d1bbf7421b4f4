#include "recycle/policy.h"

#include "preload/notice.h"
#include "preload/tally.h"
#include "preload/variables.h"
#include "sys/cgroup_walk.h"
#include "sys/mapping.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct policy policy = {
    .headroom_bytes = (size_t)32 << 20, .headroom_share = 0.25, .firm_bytes_most = SIZE_MAX};

static bool decline(enum abstention why)
{
    if (tally)
        tally->abstention = why;
    return false;
}

static bool reject(const char *name, const char *accepted)
{
    notice("%s takes %s; nothing will be recycled", name, accepted);
    return decline(ABSTAINED_AS_TOLD);
}

static bool read_headroom(void)
{
    char word[VARIABLE_MOST];
    if (!variable_read(RECYCLE_HEADROOM, word))
        return true;
    /* Not strtod(), whose decimal point is the program's to choose. */
    char *end;
    const unsigned long long number = strtoull(word, &end, 10);
    const bool percent = strcmp(end, "%") == 0;
    if (end == word || *word == '-' || (*end && !percent))
        return reject(RECYCLE_HEADROOM, "a number of bytes, or a whole percentage such as 25%");
    const size_t bounded = number < SIZE_MAX / 4 ? number : SIZE_MAX / 4;
    policy.headroom_bytes = percent ? 0 : bounded;
    policy.headroom_share = percent ? (double)bounded / 100 : 0;
    return true;
}

bool policy_start(enum allocator_origin origin)
{
    char word[VARIABLE_MOST];
    if (variable_read(RECYCLE_WHETHER, word) && strcmp(word, "yes") != 0)
        return strcmp(word, "no") == 0 ? decline(ABSTAINED_AS_TOLD)
                                       : reject(RECYCLE_WHETHER, "yes or no");
    if (origin == ALLOCATOR_SANITIZER || origin == ALLOCATOR_MIXED)
        return decline(origin == ALLOCATOR_MIXED ? ABSTAINED_MIXED_ALLOCATOR : ABSTAINED_SANITIZER);
    policy.libc_allocator = origin == ALLOCATOR_OF_LIBC;
    return read_headroom();
}

static void read_limit(const char *group, void *context)
{
    static const char *const files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    size_t *lowest = context;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        static char path[CGROUP_PATH_MOST + 32];
        char text[SHORT_FILE_MOST];
        stpcpy(stpcpy(stpcpy(path, group), "/"), files[i]);
        const size_t limit = short_file_read(path, text) ? strtoull(text, NULL, 10) : 0;
        if (limit && limit < *lowest)
            *lowest = limit;
    }
}

bool policy_complete(void)
{
    char text[SHORT_FILE_MOST];
    /* There, what one process keeps makes another's allocation fail, and no retry can help that. */
    if (short_file_read("/proc/sys/vm/overcommit_memory", text) && *text == '2')
        return decline(ABSTAINED_STRICT_OVERCOMMIT);
    size_t limit = CGROUP_NO_LIMIT;
    cgroup_walk("/proc/self/cgroup", "memory", read_limit, &limit);
    if (limit < CGROUP_NO_LIMIT)
        policy.firm_bytes_most = limit / 128;
    /*
     * First touch decides a page's node. A block of the same size is likely to be divided among
     * threads as it was before; a huge page would be placed more coarsely than the program placed
     * it.
     */
    policy.several_nodes = memory_spans_nodes();
    policy.exact_sizes = policy.several_nodes || !policy.libc_allocator;
    if (!policy.exact_sizes &&
        short_file_read("/sys/kernel/mm/transparent_hugepage/enabled", text) &&
        strstr(text, "[madvise]"))
        policy.huge_page = huge_page_size();
    return true;
}
