/* DWARF call frame information, as far as compilers use it to find a function's caller. */
#ifndef GEMMFAULT_INSIDE_OBSERVER_CFI_H
#define GEMMFAULT_INSIDE_OBSERVER_CFI_H

#include <stdbool.h>
#include <stdint.h>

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
