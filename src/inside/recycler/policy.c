#include "inside/recycler/policy.h"

#include "base/bare/quantity.h"
#include "inside/recycler/kernel.h"
#include "inside/runtime/runtime.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "inside/shared/thresholds.h"
#include "inside/shared/variables.h"

#include <string.h>

struct policy policy = {.headroom_bytes = HEADROOM_BYTES_LEAST, .headroom_share = HEADROOM_SHARE};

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
    const bool percent = strchr(word, '%');
    const double number = quantity_read(word, percent ? QUANTITY_PERCENT : QUANTITY_BYTES);
    if (!(number >= 0 && number < 0x1p62))
        return reject(RECYCLE_HEADROOM, "a size such as 2G, or a percentage such as 25%");
    policy.headroom_bytes = percent ? 0 : (size_t)number;
    policy.headroom_share = percent ? number / 100 : 0;
    return true;
}

static bool read_whether(const char *name, bool *answer)
{
    char word[VARIABLE_MOST];
    *answer = !variable_read(name, word) || strcmp(quantity_answer(word), "yes") == 0;
    return *answer || strcmp(quantity_answer(word), "no") == 0 || reject(name, "yes or no");
}

bool policy_start(enum allocator_origin origin)
{
    bool wanted;
    if (!read_whether(RECYCLE_WHETHER, &wanted) || !wanted)
        return decline(ABSTAINED_AS_TOLD);
    if (origin == ALLOCATOR_SANITIZER)
        return decline(ABSTAINED_SANITIZER);
#ifdef __GLIBC__
    policy.glibc = origin == ALLOCATOR_OF_LIBC;
#endif
    /* Another allocator's mappings can still have huge pages. */
    if (!policy.glibc)
        decline(ABSTAINED_OTHER_ALLOCATOR);
    return read_whether(RECYCLE_CLEAR, &policy.clears) && read_headroom();
}

bool policy_complete(void)
{
    struct kernel_facts facts;
    kernel.facts(&facts);
    /* There, what one process keeps makes another's allocation fail, and no retry can help that. */
    if (facts.strict_overcommit)
        return decline(ABSTAINED_STRICT_OVERCOMMIT);
    if (!kernel.usage(&(struct kernel_usage){0}) || !kernel.advise(NULL, 0, MADV_DONTNEED))
        return decline(ABSTAINED_CALL_REFUSED);
    policy.firm_bytes_most =
        facts.cgroup_limit == SIZE_MAX ? SIZE_MAX : facts.cgroup_limit / CGROUP_ONE_PART_IN;
    policy.several_nodes = facts.several_nodes;
    /* Before commit 6c8e2a256915, reclaim could drop such a page while a direct read filled it. */
    policy.marks_in_use = facts.version >= 518;
    policy.huge_needs_advice = facts.huge_needs_advice;
    policy.collapses = policy.marks_in_use && kernel.advise(NULL, 0, MADV_COLLAPSE);
    policy.huge_page = facts.huge_page;
    return true;
}

/* First touch decides a page's node. A process that has once been seen to span nodes stays so. */
bool policy_spans_nodes(void)
{
    static atomic_bool spans;
    if (!policy.several_nodes || spans)
        return spans;
    const int64_t now = kernel.now_ns();
    if (!policy.nodes_read_ns || now - policy.nodes_read_ns > NODES_INTERVAL_NS) {
        policy.nodes_read_ns = now;
        spans = kernel.threads_span_nodes();
    }
    return spans;
}
