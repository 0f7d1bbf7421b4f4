/* What happens around a call: tracing, fixing, or both. errno is as the BLAS leaves it. */
#ifndef GEMMFAULT_PRELOAD_WATCH_H
#define GEMMFAULT_PRELOAD_WATCH_H

#include "preload/call.h"

struct watch {
    struct call call;
    struct ledger_entry *entry; /* If the call is being measured. */
    uint64_t calls_begun;
    bool overlapped, fresh;
    long faults;
    int64_t start_ns;
};

/* Outputs with fewer bytes need no attention; 0 while tracing. */
extern double watch_min_bytes __attribute__((visibility("hidden")));

/* Reads the environment, once. */
void watch_start(void);
/* The library's place in the ledger, or 0. */
uint8_t watch_note_library(const char *path);
/* If this returns true, watch_end() must follow the call. */
bool watch_begin(struct watch *watch, const struct hook *hook, const struct route *route,
                 const struct arguments *given);
void watch_end(struct watch *watch, const struct route *route);

#endif
