/*
 * A *hook* stands in for one definition of a BLAS routine, and a *binding* ties the two. A hook
 * always forwards the call unchanged; around a large one, a *watch* records it for trace and
 * prepares its output for fix.
 *
 * A hook is put in place by changing the address in the defining library's own symbol table. The
 * loader then searches exactly as it would have, finds the same definition, and hands out that
 * definition's hook; no name is added to the process.
 */
#ifndef GEMMFAULT_INSIDE_HOOKS_HOOKS_H
#define GEMMFAULT_INSIDE_HOOKS_HOOKS_H

#include "blas/bare/routines.h"
#include "blas/bare/spelling.h"
#include "inside/runtime/object.h"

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

/* A fixed stock of functions that stand in for BLAS routines, each for one binding at a time. */

/*
 * A routine has three signatures in CBLAS, by the way that it takes scalars. The two in Fortran are
 * the same, and only double the stock, since MKL has six names for each routine.
 */
enum signature { FORTRAN, FORTRAN_COMPLEX, CBLAS_FLOAT, CBLAS_DOUBLE, CBLAS_COMPLEX, SIGNATURES };
enum { HOOKS_OF_A_SIGNATURE = 64, HOOKS = ROUTINE_COUNT * SIGNATURES * HOOKS_OF_A_SIGNATURE };

/* Those that have ever been taken, and then NULL. */
extern struct binding *_Atomic used_bindings[HOOKS + 1] __attribute__((visibility("hidden")));

/* A free binding whose `hook` has the symbol's signature, or NULL. Setting `symbol` takes it. */
struct binding *hook_take(const struct symbol *symbol);
/* The binding whose hook is at that address, or NULL. */
const struct binding *binding_of_hook(uintptr_t address);

#endif
