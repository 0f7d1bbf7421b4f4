/* What happens around a call: tracing, fixing, or both. errno is as the BLAS leaves it. */
#ifndef GEMMFAULT_INSIDE_HOOKS_WATCH_H
#define GEMMFAULT_INSIDE_HOOKS_WATCH_H

#include "inside/hooks/call.h"

struct watch {
    struct call call;
    struct ledger_entry *entry; /* If the call is being measured. */
    uint64_t calls_begun;
    bool overlapped, fresh;
    uint64_t faults;
    int64_t start_ns;
};

/* Reads the environment. False if it asks for nothing, so that there is no need to hook. */
bool watch_start(void);
/* For a binding. Without a ddot the width stays unknown, and calls can only be timed. */
int64_t watch_least_elements(const struct symbol *symbol, bool has_ddot);
/* The library's place in the ledger, or 0. */
uint8_t watch_note_library(const char *path);
void watch_note_unhooked(const char *path, const char *symbol, enum unhooked why);
/* Takes what call_understand() does. If this returns true, watch_end() must follow the call. */
bool watch_begin(struct watch *watch, struct binding *binding, register_word order,
                 const register_word *arguments);
void watch_end(struct watch *watch, const struct binding *binding);

/* recording.c: Records calls in the ledger. */

/* NULL unless a trace command is listening. */
struct program_counts *trace_start(void);
/* The library's place in the ledger, or 0. An empty path is the program itself. */
uint8_t trace_note_library(const char *path);
void trace_note_unhooked(const char *path, enum unhooked why);
/* Notes the products that an object imports, and that have no hook. */
void trace_note_imports(const struct object *object);
/* Counts the call. Returns its entry if it is large enough to measure, else NULL. */
struct ledger_entry *trace_count(const struct call *call, double output_bytes);
void trace_begin(struct watch *watch);
void trace_end(const struct watch *watch, const struct binding *binding);

/* prepare.c: Prepares an output before the BLAS writes it, and never changes a byte. */

/* Reads its settings. Returns the bytes from which an output is of interest, or infinity. */
double fix_start(bool tracing);
void fix_prepare(const struct call *call, const struct binding *binding);
void fix_note_unhooked(const char *library, const char *symbol, enum unhooked why);

#endif
