#include "prefault/prefault.h"

#include <string.h>

static const struct prefault none = {.name = "none", .keeps_contents = true};

static const struct prefault *const prefaults[] = {
    &none, &prefault_memset, &prefault_touch, &prefault_populate, &prefault_parallel, NULL,
};

const char *prefault_name(size_t index)
{
    return prefaults[index] ? prefaults[index]->name : NULL;
}

const struct prefault *prefault_find(const char *name)
{
    const struct prefault *const *at = prefaults;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}
