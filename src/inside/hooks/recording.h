/* Records calls in the ledger. */
#ifndef GEMMFAULT_INSIDE_HOOKS_RECORDING_H
#define GEMMFAULT_INSIDE_HOOKS_RECORDING_H

#include "inside/hooks/watch.h"

/* NULL unless a trace command is listening. */
struct attendance *trace_start(void);
/* The library's place in the ledger, or 0. An empty path is the program itself. */
uint8_t trace_note_library(const char *path);
void trace_note_unhooked(const char *path, enum unhooked why);
/* Notes the products that an object imports, and that have no hook. */
void trace_note_imports(const struct object *object);
/* Counts the call. Returns its entry if it is large enough to measure, else NULL. */
struct ledger_entry *trace_count(const struct call *call, double output_bytes);
void trace_begin(struct watch *watch);
void trace_end(const struct watch *watch, const struct binding *binding);

#endif
