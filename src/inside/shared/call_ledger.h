/*
 * The memory that traced processes share with the trace command. It has a fixed size, is updated
 * without locks, and outlives any of them, so a killed program loses nothing that it recorded.
 * A program can scribble on it, so flags are bytes: a bool must not hold anything but 0 or 1.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_CALL_LEDGER_H
#define GEMMFAULT_INSIDE_SHARED_CALL_LEDGER_H

#include "inside/shared/segment.h"

#include <stdbool.h>

#define LEDGER_VARIABLE "GEMMFAULT_TRACE"
#define LEDGER_MAGIC UINT64_C(0x32726567646c6667)

enum { LEDGER_SHAPES = 8192, LEDGER_LIBRARIES = 32, LEDGER_PATH_MOST = 1024 };
/* A call is measured if its output has the bytes that trace asks for, or if n m k reaches this. */
#define LEDGER_WORK_MEASURED 0x1p21

/* C has n rows and m columns, and each routine is told as the gemm that it amounts to. */
struct call_shape {
    int64_t n, m, k, pad;
    int64_t batch; /* Products in a call. The rest describes those of its first group. */
    double beta;
    char type;
    char trans_a, trans_b;
    uint8_t routine; /* An enum routine_id. */
    uint8_t row_major, right, lower;
    uint8_t understood; /* If not, the integers' width is unknown, and only the routine is set. */
    uint8_t library;    /* Its place in the ledger, from 1; 0 if there was no room. */
};

struct ledger_entry {
    _Alignas(64) _Atomic uint64_t hash; /* 0 while the entry is free. */
    _Atomic uint64_t calls;
    atomic_uchar described; /* `shape` is complete. */
    struct call_shape shape;

    _Atomic uint64_t finished, nanoseconds, faults, fresh;
    _Atomic uint64_t overlapped; /* Ran beside another call of the same process. */
    _Atomic uint64_t huge_samples, huge_millionths;
    _Atomic int64_t threads;
    _Atomic uint64_t page_offset;
    atomic_uchar advice_read, advised_huge, advised_small;
};

/* The last entry takes the shapes that found no place. */
struct ledger_table {
    atomic_uchar in_use; /* Reading an empty table would fault it all in. */
    struct ledger_entry entries[LEDGER_SHAPES + 1];
};

/* Why the calls of a routine cannot be observed, if they cannot. */
enum unhooked {
    HOOKED,
    UNHOOKED_INDIRECT,
    UNHOOKED_PROTECTED,
    UNHOOKED_TOO_MANY,
    UNHOOKED_UNANNOUNCED
};

static inline const char *unhooked_reason(enum unhooked why)
{
    return why == UNHOOKED_INDIRECT    ? "the library chooses the routine at run time, by an IFUNC"
           : why == UNHOOKED_PROTECTED ? "the kernel does not let the library's tables be changed"
           : why == UNHOOKED_TOO_MANY  ? "too many libraries define it"
                                       : "the library was loaded without the usual start-up code";
}

struct unhooked_routine {
    _Alignas(2) uint8_t library; /* Its place in the ledger, from 1; or 0. */
    uint8_t why;                 /* An enum unhooked. */
};

/* Products that have no hook, by what follows the letter of their type. */
static const char *const unseen_stems[] = {
    "hemm",         "herk",          "syr2k",        "her2k",
    "gemm3m",       "bgemm",         "gemm_compute", "gemm_bf16bf16f32",
    "gemm_s8u8s32", "gemm_f16f16f32"};
enum { UNSEEN_STEMS = sizeof unseen_stems / sizeof *unseen_stems, UNSEEN_NAME_MOST = 48 };

struct call_ledger {
    uint64_t magic;
    uint64_t measured_bytes;
    int64_t start_ns;
    struct program_counts program_counts;
    _Atomic int64_t sampling_ns;
    _Atomic struct unhooked_routine unhooked; /* The last of them. */
    struct {
        _Atomic uint64_t hash;
        char path[LEDGER_PATH_MOST];
    } libraries[LEDGER_LIBRARIES];
    struct {
        atomic_uchar taken;
        char name[UNSEEN_NAME_MOST];
    } unseen[UNSEEN_STEMS]; /* The first import of each. */
    /* Apart, so that a flood of tiny shapes cannot crowd out the costly ones. */
    struct ledger_table measured, counted;
};

#endif
