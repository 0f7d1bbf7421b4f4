/* Records calls in the ledger. */
#ifndef GEMMFAULT_PRELOAD_TRACE_H
#define GEMMFAULT_PRELOAD_TRACE_H

#include "preload/watch.h"

/* Whether a trace command is listening. */
bool trace_start(void);
uint8_t trace_note_library(const char *path);
/* Counts the call. Returns its entry if it is large enough to measure, else NULL. */
struct ledger_entry *trace_count(const struct call *call, double output_bytes);
void trace_begin(struct watch *watch);
void trace_end(const struct watch *watch, const struct route *route);

#endif
