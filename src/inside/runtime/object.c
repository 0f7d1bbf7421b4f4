#include "inside/runtime/object.h"

#include "sys/bare/region.h"

#include <string.h>
#include <sys/mman.h>

static void *pointer_to(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

static const Elf64_Phdr *segment_holding(const struct dl_phdr_info *info, uint32_t type,
                                         uintptr_t address)
{
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
        if (at->p_type == type && address - info->dlpi_addr - at->p_vaddr < at->p_memsz)
            return at;
    return NULL;
}

bool object_holds(const struct dl_phdr_info *info, uintptr_t address, size_t bytes)
{
    const Elf64_Phdr *segment = segment_holding(info, PT_LOAD, address);
    return segment && segment->p_flags & PF_R &&
           segment == segment_holding(info, PT_LOAD, address + bytes - 1);
}

static uint64_t dynamic_value(const struct object *object, int64_t tag)
{
    const Elf64_Dyn *entry = object->dynamic;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* glibc adds the load address to these where it can write them, and musl never does. */
static void *dynamic_table(const struct object *object, int64_t tag)
{
    const uintptr_t value = dynamic_value(object, tag);
    const uintptr_t moved = object->info->dlpi_addr + value;
    return !value                                 ? NULL
           : object_holds(object->info, value, 1) ? pointer_to(value)
           : object_holds(object->info, moved, 1) ? pointer_to(moved)
                                                  : NULL;
}

bool object_open(struct object *object, const struct dl_phdr_info *info)
{
    *object = (struct object){.info = info};
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            object->dynamic = pointer_to(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    if (!object->dynamic)
        return false;
    object->symbols = dynamic_table(object, DT_SYMTAB);
    object->strings = dynamic_table(object, DT_STRTAB);
    object->gnu_hash = dynamic_table(object, DT_GNU_HASH);
    object->sysv_hash = dynamic_table(object, DT_HASH);
    return object->symbols && object->strings && (object->gnu_hash || object->sysv_hash);
}

uint32_t object_name_hash(const char *name)
{
    uint32_t hash = 5381;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        hash = hash * 33 + *at;
    return hash;
}

/* GNU's table starts with a Bloom filter, of a power of two of words. */
bool object_may_define(const struct object *object, uint32_t hash)
{
    const uint32_t *table = object->gnu_hash;
    if (!table || !table[2])
        return true;
    uint64_t word;
    memcpy(&word, table + 4 + 2 * (size_t)(hash / 64 & (table[2] - 1)), sizeof word);
    return word >> hash % 64 & word >> (hash >> table[3] % 32) % 64 & 1;
}

/* The symbols that share a name's bucket in either kind of hash table; index 0 ends them. */
static uint32_t first_in_bucket(const struct object *object, const char *name)
{
    const uint32_t *table = object->gnu_hash ? object->gnu_hash : object->sysv_hash;
    uint32_t hash = object->gnu_hash ? object_name_hash(name) : 0;
    for (const unsigned char *at = (const unsigned char *)name; !object->gnu_hash && *at; at++) {
        hash = (hash << 4) + *at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const size_t buckets_at = object->gnu_hash ? 4 + 2 * (size_t)table[2] : 2;
    return table[0] ? table[buckets_at + hash % table[0]] : 0;
}

static uint32_t next_in_bucket(const struct object *object, uint32_t index)
{
    const uint32_t *table = object->gnu_hash;
    if (!table)
        return object->sysv_hash[2 + object->sysv_hash[0] + index];
    const bool last = table[4 + 2 * (size_t)table[2] + table[0] + index - table[1]] & 1;
    return last ? 0 : index + 1;
}

Elf64_Sym *object_definition(const struct object *object, const char *name, const Elf64_Sym *after)
{
    for (uint32_t index = after ? next_in_bucket(object, (uint32_t)(after - object->symbols))
                                : first_in_bucket(object, name);
         index; index = next_in_bucket(object, index)) {
        Elf64_Sym *symbol = &object->symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
            strcmp(object->strings + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

struct search {
    const struct object *dependent;
    const char *name;
    uintptr_t found;
};

static uintptr_t own_function(const struct object *object, const char *name)
{
    const Elf64_Sym *symbol = object_definition(object, name, NULL);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC
               ? object->info->dlpi_addr + symbol->st_value
               : 0;
}

static int search_if_needed(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    const struct object *dependent = search->dependent;
    struct object object;
    if (!object_open(&object, info))
        return 0;
    const char *soname = object.strings + dynamic_value(&object, DT_SONAME);
    for (const Elf64_Dyn *entry = dependent->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(dependent->strings + entry->d_un.d_val, soname) == 0)
            search->found = own_function(&object, search->name);
    return search->found != 0;
}

uintptr_t object_function(const struct object *object, const char *name, bool in_needed)
{
    struct search search = {object, name, own_function(object, name)};
    if (!search.found && in_needed)
        dl_iterate_phdr(search_if_needed, &search);
    return search.found;
}

/* As the loader leaves it: it seals the whole pages of PT_GNU_RELRO once it has relocated them. */
static int protection_of(const struct dl_phdr_info *info, const Elf64_Phdr *segment, char *page)
{
    if (segment_holding(info, PT_GNU_RELRO, (uintptr_t)page + page_size() - 1))
        return PROT_READ;
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

bool object_store(const struct object *object, uint64_t *place, uint64_t value)
{
    const Elf64_Phdr *segment = segment_holding(object->info, PT_LOAD, (uintptr_t)place);
    if (!segment)
        return false;
    char *page = align_down((char *)place, page_size());
    const int protection = protection_of(object->info, segment, page);
    /* Code on the same page stays executable throughout: a policy may not allow that back. */
    const bool sealed = !(protection & PROT_WRITE) &&
                        (page < object->unsealed.start || page >= object->unsealed.end);
    if (sealed && mprotect(page, page_size(), protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    if (sealed)
        mprotect(page, page_size(), protection);
    return true;
}

void object_unseal(struct object *object, Elf64_Sym *first, Elf64_Sym *last)
{
    const Elf64_Phdr *segment = segment_holding(object->info, PT_LOAD, (uintptr_t)first);
    if (!segment || segment->p_flags & PF_W)
        return;
    char *start = align_down((char *)first, page_size());
    char *end = align_up((char *)(last + 1), page_size());
    const int protection = protection_of(object->info, segment, start);
    if (mprotect(start, (size_t)(end - start), protection | PROT_WRITE) == 0)
        object->unsealed = (struct unsealed){start, end, protection};
}

void object_seal(struct object *object)
{
    const struct unsealed pages = object->unsealed;
    if (pages.start)
        mprotect(pages.start, (size_t)(pages.end - pages.start), pages.protection);
    object->unsealed = (struct unsealed){0};
}

void object_each_import(const struct object *object, void (*visit)(const char *name))
{
    /* GNU's table leaves them out, and they come first; the other counts all symbols. */
    const uint32_t count = (object->gnu_hash ? object->gnu_hash : object->sysv_hash)[1];
    for (uint32_t i = 1; i < count; i++)
        if (object->symbols[i].st_shndx == SHN_UNDEF)
            visit(object->strings + object->symbols[i].st_name);
}

static void visit_table(const struct object *object, int64_t table_tag, int64_t size_tag,
                        size_t skipped, reference_visitor *visit)
{
    const Elf64_Rela *table = dynamic_table(object, table_tag);
    const size_t count = table ? dynamic_value(object, size_tag) / sizeof *table : 0;
    for (size_t i = skipped; i < count; i++) {
        const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(table[i].r_info)];
        const uintptr_t place = object->info->dlpi_addr + table[i].r_offset;
        if (symbol != object->symbols && place % sizeof(uint64_t) == 0)
            visit(object, symbol, pointer_to(place));
    }
}

void object_each_reference(const struct object *object, reference_visitor *visit)
{
    /* The relocations that name no symbol come first, and are most. */
    visit_table(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT), visit);
    if (dynamic_value(object, DT_PLTREL) == DT_RELA)
        visit_table(object, DT_JMPREL, DT_PLTRELSZ, 0, visit);
}

bool object_calls_through(const struct object *object, const uint64_t *place)
{
    const Elf64_Rela *table = dynamic_table(object, DT_JMPREL);
    for (size_t i = 0; table && i < dynamic_value(object, DT_PLTRELSZ) / sizeof *table; i++)
        if (object->info->dlpi_addr + table[i].r_offset == (uintptr_t)place)
            return true;
    return false;
}

bool object_keep(struct found_object *found, const struct dl_phdr_info *info)
{
    found->info = (struct dl_phdr_info){.dlpi_addr = info->dlpi_addr,
                                        .dlpi_name = info->dlpi_name,
                                        .dlpi_phdr = info->dlpi_phdr,
                                        .dlpi_phnum = info->dlpi_phnum};
    return object_open(&found->object, &found->info);
}

struct holder_search {
    uintptr_t address;
    struct found_object *found;
};

static int find_holder(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct holder_search *search = argument;
    return object_holds(info, search->address, 1) && object_keep(search->found, info);
}

bool object_find(uintptr_t address, struct found_object *found)
{
    return dl_iterate_phdr(find_holder, &(struct holder_search){address, found});
}
