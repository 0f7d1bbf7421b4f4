#include "prefault/prefault.h"

#include <string.h>

static int clear(const struct region *region, size_t threads)
{
    (void)threads;
    if (region->stride == region->line_bytes)
        memset(region->base, 0, region_extent(region));
    else
        for (size_t line = 0; line < region->lines; line++)
            memset(region->base + line * region->stride, 0, region->line_bytes);
    return 0;
}

const struct prefault prefault_memset = {.name = "memset", .apply = clear};
