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

#endif
