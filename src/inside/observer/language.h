/*
 * A *language* is a runtime whose frames the observer can read. Each is found when the object that
 * defines its `marker` is first met on a native stack, however it was loaded. Its memory is read
 * only through peek(), and nothing here allocates. All is under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_LANGUAGE_H
#define GEMMFAULT_INSIDE_OBSERVER_LANGUAGE_H

#include "inside/observer/code.h"
#include "inside/observer/stack.h"
#include "inside/runtime/object.h"

struct runtime {
    const char *marker;
    /* Looks up what it needs in that object. False if it cannot read this version. */
    bool (*bind)(const struct object *object);

    /* An interpreter has these two. Its frames take the place of its native ones. */
    bool (*runs_this_thread)(void);
    void (*add_frames)(struct stack *stack);

    /* A compiler has this one, for an address that is in no file. */
    bool (*find_code)(uintptr_t address, struct code_range *code);
};

extern const struct runtime runtime_python, runtime_r, runtime_julia;

/* `code` is that of an object on this thread's stack. */
void runtimes_meet(const struct object *object, const struct code_range *code);
/* Around dlclose(), during which no runtime is used. These two need no lock. */
void runtimes_pause(void);
void runtimes_resume(void);
/* In a forked child, whose other threads are gone. Tells whether there was any. */
bool runtimes_end_pauses(void);
/* Keeps those whose code is still there. */
void runtimes_review(void);

/* An interpreter that is running this thread, or NULL; the first has its code at that address. */
const struct runtime *runtime_at(uintptr_t address);
const struct runtime *runtime_of_this_thread(void);
bool runtimes_find_code(uintptr_t address, struct code_range *code);

/* The address of an object's own symbol, or 0. */
uintptr_t symbol_address(const struct object *object, const char *name);
/* Sets a pointer to a function of that object, and tells whether it has one. */
#define BIND_FUNCTION(pointer, object, name)                                                       \
    (memcpy(&(pointer), &(uintptr_t){symbol_address(object, name)}, sizeof(pointer)), (pointer))

#endif
