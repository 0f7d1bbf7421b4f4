/* A file of its own, so that the library that is loaded late can do without it. */
#include "inside/runtime/runtime.h"

void *next_scope(const char *name)
{
    (void)name;
    return RTLD_NEXT;
}
