/*
 * What an unwinder needs: the ELF object that code is in, safe reads, and the rules of frames. It
 * asks the kernel and not the loader, whose lock a thread may hold while it waits for ours, or for
 * Python's. Under the observer's lock.
 */
#ifndef GEMMFAULT_INSIDE_OBSERVER_CODE_H
#define GEMMFAULT_INSIDE_OBSERVER_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code_range {
    uintptr_t start, end;
    uintptr_t bias;         /* What the loader added to the addresses in its file. */
    uintptr_t frames_index; /* Its .eh_frame_hdr, or 0. */
    uint16_t path;          /* A text of the ledger; 0 if the code has neither file nor image. */
    bool is_julia;
};

/* Valid until the next call. NULL if there is no code at that address. */
const struct code_range *code_range_at(uintptr_t address);
/* After a library was unloaded. */
void code_ranges_forget(void);

static inline bool code_range_holds(const struct code_range *code, uintptr_t address)
{
    return address >= code->start && address < code->end;
}

/*
 * Reads memory that should be there, but that wrong unwind tables or an unknown interpreter could
 * lead us away from. Under the observer's lock.
 */

/* Forgets which pages were found readable. */
void peek_anew(void);
/* The address as a pointer, if all the bytes can be read; else NULL. */
const void *peek(uintptr_t address, size_t bytes);
/* 0 if it cannot be read. */
uintptr_t peek_word(uintptr_t address);

/* cfi.c: DWARF call frame information, as far as compilers use it to find a function's caller. */

/* The frame's address, the CFA, is the stack pointer that the caller had. */
enum cfa_base { CFA_UNKNOWN, CFA_FROM_SP, CFA_FROM_FP, CFA_SAVED_BY_FP };
enum saved_place { NOT_SAVED, SAVED_BY_CFA, SAVED_BY_FP, LOST };

struct saved_register {
    enum saved_place place;
    int32_t offset;
};

struct frame_rule {
    enum cfa_base base;
    int32_t offset;
    struct saved_register frame_pointer, return_address;
};

/* `index` is an .eh_frame_hdr. The base is unknown if it has nothing that is understood. */
struct frame_rule cfi_rule_at(uintptr_t index, uintptr_t address);

#endif
