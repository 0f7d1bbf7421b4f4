/*
 * Puts a hook in front of each definition of a BLAS routine, by changing the address in the
 * defining library's own symbol table. The loader then searches exactly as it would have, finds the
 * same definition, and hands out that definition's hook; no name is added to the process.
 */
#ifndef GEMMFAULT_INSIDE_HOOKS_BINDING_H
#define GEMMFAULT_INSIDE_HOOKS_BINDING_H

#include "blas/bare/routines.h"
#include "blas/bare/spelling.h"
#include "inside/hooks/object.h"

#include <stdatomic.h>

/* A name that is hooked wherever it is defined. */
struct symbol {
    const char *name;
    const char *ddot;      /* In the same spelling. */
    const char *companion; /* A name that the same library must define too, or NULL. */
    enum routine_id routine;
    char type;
    bool fortran;
};

enum { WIDTH_NOT_YET_ASKED = -1 };

/* One definition, and the hook that leads to it. */
struct binding {
    routine target;
    int64_t
        least_elements; /* Of an output that needs attention; 0 for any call, INT64_MAX for none. */
    const struct symbol *symbol; /* NULL while the hook is free. */
    atomic_int integer_bits;     /* 32, 64, or 0 if it cannot be established. */
    uint8_t ledger_library;
    routine ddot;
    struct thread_getters threads;
    routine configuration; /* OpenBLAS's description of itself, or NULL. */
    routine hook;
    const Elf64_Sym *entry; /* In the library's table. */
    uint64_t entry_value;   /* That was put there. */
};

/* These four must not run at the same time. */

/* Hooks the object's definitions that are not hooked yet. Returns whether there were any. */
bool bindings_add(const struct object *object);
/* Points at their hooks the references that the loader bound before bindings_add() was called. */
void bindings_redirect(const struct object *object);
/* Frees the hooks of libraries that have been unloaded. */
void bindings_sweep(void);
/* Reports the object's definitions that are not hooked, and leaves them so. */
void bindings_report_missed(const struct object *object);

/* The binding whose hook is at that address, or NULL. */
const struct binding *binding_of_hook(uintptr_t address);

#endif
