/*
 * Which ELF object an address of code is in. It asks the kernel and not the loader, whose lock a
 * thread may hold while it waits for ours, or for Python's. Under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_CODE_H
#define GEMMFAULT_INSIDE_OBSERVER_CODE_H

#include <stdbool.h>
#include <stdint.h>

struct code {
    uintptr_t start, end;
    uintptr_t bias;         /* What the loader added to the addresses in its file. */
    uintptr_t frames_index; /* Its .eh_frame_hdr, or 0. */
    uint32_t path;          /* A text of the ledger; 0 for code that was made at run time. */
};

/* Valid until the next call. NULL if there is no code at that address. */
const struct code *code_at(uintptr_t address);
/* After a library was unloaded. */
void code_forget(void);

static inline bool code_holds(const struct code *code, uintptr_t address)
{
    return address >= code->start && address < code->end;
}

#endif
