#include "inside/hooks/hooks.h"
#include "inside/hooks/watch.h"

#include <string.h>

// clang-format off
#define SYMBOL(spelt, dot, is_fortran, letter, id, sign)                                           \
    {.name = spelt, .ddot = dot, .routine = ROUTINE_##id, .type = letter, .fortran = is_fortran,   \
     .companion = sign},
#define EACH_TYPE(prefix, suffix, fortran, stem, id, sign)                                         \
    SYMBOL(#prefix "s" #stem #suffix, #prefix "ddot" #suffix, fortran, 's', id, sign)              \
    SYMBOL(#prefix "d" #stem #suffix, #prefix "ddot" #suffix, fortran, 'd', id, sign)              \
    SYMBOL(#prefix "c" #stem #suffix, #prefix "ddot" #suffix, fortran, 'c', id, sign)              \
    SYMBOL(#prefix "z" #stem #suffix, #prefix "ddot" #suffix, fortran, 'z', id, sign)
#define EACH_CAPITAL_TYPE(suffix, stem, id)                                                        \
    SYMBOL("S" #stem #suffix, "DDOT" #suffix, true, 's', id, NULL)                                 \
    SYMBOL("D" #stem #suffix, "DDOT" #suffix, true, 'd', id, NULL)                                 \
    SYMBOL("C" #stem #suffix, "DDOT" #suffix, true, 'c', id, NULL)                                 \
    SYMBOL("Z" #stem #suffix, "DDOT" #suffix, true, 'z', id, NULL)
#define IN_CBLAS(prefix, suffix, stem) EACH_TYPE(prefix, suffix, false, stem, stem, NULL)
#define IN_FORTRAN(prefix, suffix, stem) EACH_TYPE(prefix, suffix, true, stem, stem, NULL)
/* A plain dgemm may be anybody's function, with any arguments, unless it is MKL's. */
#define SYMBOLS(stem, capitals, ...)                                                               \
    CBLAS_SPELLINGS(IN_CBLAS, stem)                                                                \
    FORTRAN_SPELLINGS(IN_FORTRAN, stem)                                                            \
    EACH_CAPITAL_TYPE(, capitals, stem)                                                            \
    EACH_CAPITAL_TYPE(_64, capitals, stem)                                                         \
    EACH_TYPE(, , true, stem, stem, "DGEMM")
/* The name that LAPACK 3.12.1 gave to gemmt. */
#define GEMMTR(prefix, suffix, fortran) EACH_TYPE(prefix, suffix, fortran, gemmtr, gemmt, NULL)

static const struct symbol symbols[] = {
    EACH_ROUTINE(SYMBOLS)
    CBLAS_SPELLINGS(GEMMTR, false)
    FORTRAN_SPELLINGS(GEMMTR, true)
    EACH_TYPE(, , true, gemmtr, gemmt, "DGEMM")
    {0},
};
// clang-format on

static routine routine_at(uintptr_t address)
{
    return (routine)address; // NOLINT(performance-no-int-to-ptr)
}

/* The next version of a symbol that the object defines as code, and that has no hook. */
static Elf64_Sym *next_unhooked(const struct object *object, const struct symbol *symbol,
                                Elf64_Sym *entry)
{
    static uint32_t hashes[sizeof symbols / sizeof *symbols];
    uint32_t *hash = &hashes[symbol - symbols];
    *hash = *hash ? *hash : object_name_hash(symbol->name);
    if (!object_may_define(object, *hash))
        return NULL;
    while ((entry = object_definition(object, symbol->name, entry))) {
        const int type = ELF64_ST_TYPE(entry->st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) &&
            !binding_of_hook(object->info->dlpi_addr + entry->st_value))
            break;
    }
    return entry && symbol->companion && !object_definition(object, symbol->companion, NULL)
               ? NULL
               : entry;
}

static routine find_service(void *object, const char *name)
{
    return routine_at(object_function(object, name, true));
}

/* Built as libblas.so.3 it exports nothing of its own, but names the variable that it reads. */
static bool is_silent_blis(const struct object *object, const struct thread_getters *getters)
{
    enum { SEARCHED_MOST = 4 << 20 };
    return !getters->total && !getters->blis_total && strstr(object->info->dlpi_name, "blas") &&
           segments_hold_text(object->info, BLIS_THREADS_VARIABLE, SEARCHED_MOST);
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
    binding->configuration = library->configuration;
    /* Only the object's own: a wrapper's integers need not be those of the library behind it. */
    binding->ddot = routine_at(object_function(object, symbol->ddot, false));
    binding->least_elements = watch_least_elements(symbol, binding->ddot != NULL);
    binding->entry = entry;
    binding->entry_value = (uintptr_t)binding->hook - object->info->dlpi_addr;
    binding->symbol = symbol;
    if (!object_store(object, &entry->st_value, binding->entry_value)) {
        binding->symbol = NULL;
        return UNHOOKED_PROTECTED;
    }
    return HOOKED;
}

/* The first and last entries of its symbol table that want a hook. False if there is none. */
static bool find_unhooked(const struct object *object, Elf64_Sym **first, Elf64_Sym **last)
{
    *first = *last = NULL;
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        for (Elf64_Sym *entry = NULL; (entry = next_unhooked(object, symbol, entry));) {
            *first = !*first || entry < *first ? entry : *first;
            *last = !*last || entry > *last ? entry : *last;
        }
    }
    return *first != NULL;
}

bool bindings_add(const struct object *object)
{
    Elf64_Sym *first;
    Elf64_Sym *last;
    if (!find_unhooked(object, &first, &last))
        return false;
    struct object opened = *object;
    struct binding library = {.ledger_library = watch_note_library(object->info->dlpi_name),
                              .threads = thread_getters_find(find_service, &opened),
                              .configuration =
                                  openblas_routine_by(find_service, &opened, "get_config")};
    library.threads.from_environment = is_silent_blis(object, &library.threads);
    object_unseal(&opened, first, last);
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        for (Elf64_Sym *entry = NULL; (entry = next_unhooked(object, symbol, entry));) {
            const enum unhooked why = hook_definition(&opened, &library, symbol, entry);
            if (why != HOOKED)
                watch_note_unhooked(object->info->dlpi_name, symbol->name, why);
        }
    }
    object_seal(&opened);
    return true;
}

/* A BLAS refers to thousands of its own kernels, such as dgemm_kernel. */
static bool may_be_hooked(const char *name)
{
    size_t length = *name == '_' ? 0 : strlen(name);
    while (length && strchr("r_64", name[length - 1]))
        length--;
    for (size_t i = 0; length && i < ROUTINE_COUNT; i++) {
        const char *stem = routine_layouts[i].name;
        const size_t wanted = strlen(stem);
        if (length >= wanted && strncasecmp(name + length - wanted, stem, wanted) == 0)
            return true;
    }
    return false;
}

/* The symbol comes first: any other reference may be in a page that the program has protected. */
static void redirect(const struct object *object, const Elf64_Sym *entry, uint64_t *place)
{
    const char *name = object->strings + entry->st_name;
    if (entry->st_shndx == SHN_UNDEF ? !may_be_hooked(name)
                                     : !binding_of_hook(object->info->dlpi_addr + entry->st_value))
        return;
    const uint64_t bound = __atomic_load_n(place, __ATOMIC_RELAXED);
    for (struct binding *_Atomic *used = used_bindings; *used; used++) {
        const struct binding *binding = *used;
        if (binding->symbol && (uintptr_t)binding->target == bound &&
            strcmp(binding->symbol->name, name) == 0 &&
            !object_store(object, place, (uintptr_t)binding->hook))
            watch_note_unhooked(object->info->dlpi_name, name, UNHOOKED_PROTECTED);
    }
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
    for (struct binding *_Atomic *used = used_bindings; *used; used++)
        if ((*used)->symbol && !dl_iterate_phdr(still_hooks, *used))
            (*used)->symbol = NULL;
}

void bindings_report_missed(const struct object *object)
{
    for (const struct symbol *symbol = symbols; symbol->name; symbol++)
        if (next_unhooked(object, symbol, NULL))
            watch_note_unhooked(object->info->dlpi_name, symbol->name, UNHOOKED_UNANNOUNCED);
}
