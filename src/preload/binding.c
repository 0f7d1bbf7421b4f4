#include "preload/binding.h"

#include "preload/hooks.h"
#include "preload/watch.h"

#include <string.h>

#define SYMBOL(prefix, suffix, fortran, t, routine)                                                \
    {#prefix #t #routine #suffix, #prefix "ddot" #suffix, ROUTINE_##routine, LETTER_##t, fortran},
#define OF_EACH_TYPE(prefix, suffix, fortran, routine)                                             \
    SYMBOL(prefix, suffix, fortran, s, routine)                                                    \
    SYMBOL(prefix, suffix, fortran, d, routine)                                                    \
    SYMBOL(prefix, suffix, fortran, c, routine)                                                    \
    SYMBOL(prefix, suffix, fortran, z, routine)
#define OF_EACH_ROUTINE(prefix, suffix, fortran)                                                   \
    OF_EACH_TYPE(prefix, suffix, fortran, gemm) OF_EACH_TYPE(prefix, suffix, fortran, syrk)
#define CBLAS_SYMBOLS(prefix, suffix) OF_EACH_ROUTINE(prefix, suffix, false)
#define FORTRAN_SYMBOLS(prefix, suffix) OF_EACH_ROUTINE(prefix, suffix, true)
enum { LETTER_s = 's', LETTER_d = 'd', LETTER_c = 'c', LETTER_z = 'z' };

static const struct symbol symbols[] = {CBLAS_SPELLINGS(CBLAS_SYMBOLS)
                                            FORTRAN_SPELLINGS(FORTRAN_SYMBOLS){0}};

static routine routine_at(uintptr_t address)
{
    return (routine)address; // NOLINT(performance-no-int-to-ptr)
}

const struct binding *binding_of_hook(uintptr_t address)
{
    for (const struct binding *binding = hook_bindings; binding < hook_bindings + HOOKS; binding++)
        if (binding->symbol && (uintptr_t)binding->hook == address)
            return binding;
    return NULL;
}

/* The next version of a symbol that the object defines as code, and that has no hook. */
static Elf64_Sym *next_unhooked(const struct object *object, const struct symbol *symbol,
                                Elf64_Sym *entry)
{
    while ((entry = object_definition(object, symbol->name, entry))) {
        const int type = ELF64_ST_TYPE(entry->st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) &&
            !binding_of_hook(object->info->dlpi_addr + entry->st_value))
            break;
    }
    return entry;
}

static routine find_service(void *object, const char *name)
{
    return routine_at(object_function(object, name, true));
}

/* `library` has what all of the object's bindings share. */
static enum unhooked hook_definition(const struct object *object, const struct binding *library,
                                     const struct symbol *symbol, Elf64_Sym *entry)
{
    if (ELF64_ST_TYPE(entry->st_info) == STT_GNU_IFUNC)
        return UNHOOKED_INDIRECT;
    struct binding *binding = hook_take(symbol);
    if (!binding)
        return UNHOOKED_TOO_MANY;
    const uintptr_t target = object->info->dlpi_addr + entry->st_value;
    binding->target = routine_at(target);
    binding->integer_bits = WIDTH_NOT_YET_ASKED;
    binding->ledger_library = library->ledger_library;
    binding->threads = library->threads;
    /* Only the object's own: a wrapper's integers need not be those of the library behind it. */
    binding->ddot = routine_at(object_function(object, symbol->ddot, false));
    binding->least_elements = watch_least_elements(symbol->type, binding->ddot != NULL);
    binding->entry = entry;
    binding->entry_value = (uintptr_t)binding->hook - object->info->dlpi_addr;
    binding->symbol = symbol;
    if (!object_store(object, &entry->st_value, binding->entry_value)) {
        binding->symbol = NULL;
        return UNHOOKED_PROTECTED;
    }
    return HOOKED;
}

bool bindings_add(const struct object *object)
{
    struct object searched = *object;
    struct binding library = {0};
    bool any = false;
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        for (Elf64_Sym *entry = NULL; (entry = next_unhooked(object, symbol, entry)); any = true) {
            if (!any) {
                library.ledger_library = watch_note_library(object->info->dlpi_name);
                library.threads = thread_getters_find(find_service, &searched);
            }
            const enum unhooked why = hook_definition(object, &library, symbol, entry);
            if (why != HOOKED)
                watch_note_unhooked(object->info->dlpi_name, symbol->name, why);
        }
    }
    return any;
}

/* A BLAS refers to thousands of its own kernels, such as dgemm_kernel. */
static bool may_be_hooked(const char *name)
{
    for (size_t i = 0; *name != '_' && i < ROUTINE_COUNT; i++) {
        const char *routine_name = strstr(name, routine_layouts[i].name);
        const char *suffix = routine_name ? routine_name + strlen(routine_layouts[i].name) : NULL;
        if (suffix && !suffix[strspn(suffix, "_64")])
            return true;
    }
    return false;
}

/* The name comes first: any other reference may be in a page that the program has protected. */
static void redirect(const struct object *object, const char *name, uint64_t *place)
{
    if (!may_be_hooked(name))
        return;
    const uint64_t bound = __atomic_load_n(place, __ATOMIC_RELAXED);
    for (const struct binding *binding = hook_bindings; binding < hook_bindings + HOOKS; binding++)
        if (binding->symbol && (uintptr_t)binding->target == bound &&
            strcmp(binding->symbol->name, name) == 0 &&
            !object_store(object, place, (uintptr_t)binding->hook))
            watch_note_unhooked(object->info->dlpi_name, name, UNHOOKED_PROTECTED);
}

void bindings_redirect(const struct object *object)
{
    object_each_reference(object, redirect);
}

/* A library that is loaded again, even at the same address, has its table as in its file. */
static int still_hooks(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct binding *binding = argument;
    return object_holds(info, (uintptr_t)binding->entry, sizeof *binding->entry) &&
           binding->entry->st_value == binding->entry_value;
}

void bindings_sweep(void)
{
    for (struct binding *binding = hook_bindings; binding < hook_bindings + HOOKS; binding++)
        if (binding->symbol && !dl_iterate_phdr(still_hooks, binding))
            binding->symbol = NULL;
}

void bindings_report_missed(const struct object *object)
{
    for (const struct symbol *symbol = symbols; symbol->name; symbol++)
        if (next_unhooked(object, symbol, NULL))
            watch_note_unhooked(object->info->dlpi_name, symbol->name, UNHOOKED_UNANNOUNCED);
}
