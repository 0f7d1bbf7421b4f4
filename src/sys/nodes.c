#include "sys/nodes.h"

#include "base/record.h"
#include "base/text.h"
#include "sys/cpus.h"
#include "sys/files.h"

#include <errno.h>
#include <numa.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>

bool nodes_set_policy(const char *policy, struct error *error)
{
    if (strcmp(policy, "default") == 0)
        return true;
    if (numa_available() < 0)
        return UNSUPPORTED(error, "--numa %s: the kernel offers no NUMA policies here", policy);
    struct bitmask *nodes = numa_get_mems_allowed();
    int mode = MPOL_INTERLEAVE;
    if (strcmp(policy, "local") == 0) {
        mode = MPOL_PREFERRED; /* With no node named, the local one. */
        numa_bitmask_clearall(nodes);
    } else if (text_starts(policy, "node:")) {
        const unsigned node = (unsigned)strtoul(policy + strlen("node:"), NULL, 10);
        if (!numa_bitmask_isbitset(nodes, node)) {
            numa_bitmask_free(nodes);
            return UNSUPPORTED(error, "--numa %s: no such node has memory for this process",
                               policy);
        }
        mode = MPOL_BIND;
        numa_bitmask_setbit(numa_bitmask_clearall(nodes), node);
    }
    /* numa_set_membind() and its kin only print the kernel's refusal. */
    const int refusal = set_mempolicy(mode, nodes->maskp, nodes->size + 1) == 0 ? 0 : errno;
    numa_bitmask_free(nodes);
    if (refusal)
        return UNSUPPORTED(error, "--numa %s: set_mempolicy: %s", policy, strerror(refusal));
    return true;
}

void nodes_count(struct node_census *census, const struct region *region)
{
    /* Prime, so that the sample does not fall in step with interleaving. */
    enum { SAMPLED = 127 };
    void *pages[SAMPLED];
    int nodes[SAMPLED];
    const size_t bytes = region->lines * region->line_bytes;
    for (size_t i = 0; i < SAMPLED; i++) {
        const size_t byte = bytes * i / SAMPLED;
        pages[i] = align_down(region->base + byte / region->line_bytes * region->stride +
                                  byte % region->line_bytes,
                              page_size());
    }
    if (move_pages(0, SAMPLED, pages, NULL, nodes, 0) != 0)
        return;
    for (size_t i = 0; i < SAMPLED; i++)
        if (nodes[i] >= 0 && nodes[i] < NODES_MOST)
            census->pages[nodes[i]]++;
}

static bool node_is_remote(size_t node)
{
    char *list = sys_read("/sys/devices/system/node/node%zu/cpulist", node);
    cpu_set_t shared;
    if (!list || !cpus_parse(list, &shared))
        CPU_ZERO(&shared);
    free(list);
    const cpu_set_t allowed = cpus_allowed();
    CPU_AND(&shared, &shared, &allowed);
    return CPU_COUNT(&shared) == 0;
}

void nodes_report(const struct node_census *census, json_t *sample)
{
    double total = 0;
    for (size_t node = 0; node < NODES_MOST; node++)
        total += census->pages[node];
    double remote = 0;
    char *text = NULL;
    for (size_t node = 0; node < NODES_MOST; node++) {
        if (!census->pages[node])
            continue;
        text_add(&text, " ", "%zu:%.0f%%", node, 100 * (census->pages[node] / total));
        if (node_is_remote(node))
            remote += census->pages[node];
    }
    record_give_text(sample, "nodes", text);
    char *known = sys_read("/sys/devices/system/node/online");
    if (known && total > 0)
        record_set_real(sample, "remote_share", remote / total);
    free(known);
}
