/* What the kernel says of this process's mappings in a range, and the advice that they take. */
#ifndef GEMMFAULT_SYS_BARE_MAPPING_H
#define GEMMFAULT_SYS_BARE_MAPPING_H

#include "sys/bare/region.h"

#include <sys/mman.h>

struct mapping_facts {
    bool private_anonymous; /* Every byte is mapped so, and writable. */
    /* The rest only if `detailed`. */
    bool advised_huge;  /* MADV_HUGEPAGE covers some of it. */
    bool advised_small; /* MADV_NOHUGEPAGE does. */
    double huge_share;  /* Exact if the mappings end with the range, else pro rata. */
};

/* Details come from smaps, which walks the page tables of every mapping at a lower address. */
bool mapping_read(const char *start, const char *end, bool detailed, struct mapping_facts *facts);
/*
 * To be asked before each advice, which splits a mapping in up to three; there may be only so many.
 */
bool mapping_room_for_advice(void);
/* Whether the machine has memory on more than one NUMA node. */
bool memory_spans_nodes(void);
/* Whether this process's threads may, between them, run on more than one. True if unknown. */
bool threads_span_nodes(void);
/* Of the region's resident memory, the share in huge pages; negative if it cannot be read. */
double region_huge_share(const struct region *region);

/* The advice for madvise() that an older libc has no names for. */

#ifndef MADV_COLD
#define MADV_COLD 20
#define MADV_PAGEOUT 21
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#endif
