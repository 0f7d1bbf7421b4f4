/*
 * The dynamic tables of a loaded ELF object, read in place. dlopen() and dlsym() will not do inside
 * another's program: they run constructors early, pin libraries and clear the loader's last error.
 */
#ifndef GEMMFAULT_INSIDE_RUNTIME_OBJECT_H
#define GEMMFAULT_INSIDE_RUNTIME_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct object {
    const struct dl_phdr_info *info;
    const Elf64_Dyn *dynamic;
    Elf64_Sym *symbols;
    const char *strings;
    const uint32_t *gnu_hash, *sysv_hash; /* One may be NULL. */
    struct unsealed {
        char *start, *end;
        int protection; /* What object_seal() gives back. */
    } unsealed;
};

/* False if it has no dynamic symbols. `info` must outlive the object. */
bool object_open(struct object *object, const struct dl_phdr_info *info);

/* One that has its own copy of that, and so cannot be moved. */
struct found_object {
    struct dl_phdr_info info;
    struct object object;
};

bool object_keep(struct found_object *found, const struct dl_phdr_info *info);
/* The one that holds an address. It takes the lock on the loader's list. */
bool object_find(uintptr_t address, struct found_object *found);

/* Whether the bytes are all in one of the object's readable segments. */
bool object_holds(const struct dl_phdr_info *info, uintptr_t address, size_t bytes);
/* A quick test by the hash of a name, which rules out most that the object does not define. */
uint32_t object_name_hash(const char *name);
bool object_may_define(const struct object *object, uint32_t hash);
/* The object's own definition of a name, or the next version of it `after` that one; or NULL. */
Elf64_Sym *object_definition(const struct object *object, const char *name, const Elf64_Sym *after);
/* The address of a plain function of the object or of a library that it names as needed; or 0. */
uintptr_t object_function(const struct object *object, const char *name, bool in_needed);
/* Stores one word in the object, whatever its protection, which stays. False if it is refused. */
bool object_store(const struct object *object, uint64_t *place, uint64_t value);
/*
 * Makes the pages from one symbol to another writable, if it can, so that stores among them need no
 * system calls of their own. object_seal() gives them their protection back.
 */
void object_unseal(struct object *object, Elf64_Sym *first, Elf64_Sym *last);
void object_seal(struct object *object);
/* Visits the name of each symbol that the object leaves to others. */
void object_each_import(const struct object *object, void (*visit)(const char *name));
/* Visits each word that the loader has filled in, or will, with the address of a symbol. */
typedef void reference_visitor(const struct object *object, const Elf64_Sym *symbol,
                               uint64_t *place);
void object_each_reference(const struct object *object, reference_visitor *visit);
/* Whether such a word is only ever called through, and so is no variable of the program's. */
bool object_calls_through(const struct object *object, const uint64_t *place);

#endif
