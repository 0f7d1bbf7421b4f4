#include "inside/runtime/next.h"
#include "inside/runtime/object.h"

#include <dlfcn.h>

struct holder {
    uintptr_t address;
    struct dl_phdr_info info;
};

static int find_holder(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct holder *holder = argument;
    holder->info = (struct dl_phdr_info){
        .dlpi_addr = info->dlpi_addr, .dlpi_phdr = info->dlpi_phdr, .dlpi_phnum = info->dlpi_phnum};
    return object_holds(info, holder->address, 1);
}

static bool open_holder(struct object *object, struct holder *holder)
{
    return dl_iterate_phdr(find_holder, holder) && object_open(object, &holder->info);
}

void next_redirect(void)
{
    static const char *const names[] = {"malloc",   "free",           "calloc",
                                        "realloc",  "posix_memalign", "aligned_alloc",
                                        "memalign", "valloc",         "pvalloc"};
    struct holder holders[] = {{.address = (uintptr_t)next.malloc},
                               {.address = (uintptr_t)next_redirect}};
    struct object libc;
    struct object own;
    if (!open_holder(&libc, &holders[0]) || !open_holder(&own, &holders[1]))
        return;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        Elf64_Sym *symbol = object_definition(&libc, names[i], NULL);
        const uintptr_t wrapper = object_function(&own, names[i], false);
        /* A library in between would pass its calls back to us. */
        if (symbol && wrapper &&
            (uintptr_t)dlsym(RTLD_NEXT, names[i]) == libc.info->dlpi_addr + symbol->st_value)
            object_store(&libc, &symbol->st_value, wrapper - libc.info->dlpi_addr);
    }
}
