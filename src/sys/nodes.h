/* NUMA placement through libnuma: asking for it, and seeing where pages landed. */
#ifndef GEMMFAULT_SYS_NODES_H
#define GEMMFAULT_SYS_NODES_H

#include "base/error.h"
#include "sys/bare/region.h"

#include <jansson.h>
#include <stdint.h>

enum { NODES_MOST = 1024 };

/* "default", "local", "interleave" or "node:N", for this thread and its future ones. */
bool nodes_set_policy(const char *policy, struct error *error);

/* Start from zeroes. */
struct node_census {
    uint32_t pages[NODES_MOST];
};

/* Counts a sample of the region's pages; nothing, if the kernel refuses to tell. */
void nodes_count(struct node_census *census, const struct region *region);
/* Sets `nodes` and `remote_share`: the pages on nodes that have none of this process's CPUs. */
void nodes_report(const struct node_census *census, json_t *sample);

#endif
