#include "inside/runtime/next.h"
#include "inside/runtime/object.h"
#include "inside/runtime/runtime.h"

#include <dlfcn.h>

void next_redirect(void)
{
    static const char *const names[] = {"malloc",   "free",           "calloc",
                                        "realloc",  "posix_memalign", "aligned_alloc",
                                        "memalign", "valloc",         "pvalloc"};
    struct found_object libc;
    struct found_object own;
    if (!object_find((uintptr_t)next.malloc, &libc) || !object_find((uintptr_t)next_redirect, &own))
        return;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        Elf64_Sym *symbol = object_definition(&libc.object, names[i], NULL);
        const uintptr_t wrapper = object_function(&own.object, names[i], false);
        /* A library in between would pass its calls back to us. */
        if (symbol && wrapper &&
            (uintptr_t)dlsym(next_scope(names[i]), names[i]) ==
                libc.info.dlpi_addr + symbol->st_value)
            object_store(&libc.object, &symbol->st_value, wrapper - libc.info.dlpi_addr);
    }
}
