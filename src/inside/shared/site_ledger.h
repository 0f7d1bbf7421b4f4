/*
 * What traced processes record of the memory that they allocate. Like the ledger of calls it is
 * shared, has a fixed size, and outlives them. Symbols and prose are the parent's work.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_SITE_LEDGER_H
#define GEMMFAULT_INSIDE_SHARED_SITE_LEDGER_H

#include "inside/shared/thresholds.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SITES_VARIABLE "GEMMFAULT_SITES"
#define SITES_MAGIC UINT64_C(0x3373657469736667)

enum {
    LEDGER_STACKS = 8192,
    LEDGER_TEXTS = 16384,
    LEDGER_TEXT_BYTES = 1 << 20,
    LEDGER_LINKS = 4096,
    LEDGER_PROCESSES = 1024,
    LEDGER_IMAGE_BYTES = 8 << 20,
    FRAMES_MOST = 48,
};

enum frame_kind { FRAME_NATIVE, FRAME_JULIA, FRAME_PYTHON, FRAME_R, FRAME_R_PACKAGE };

/* Texts are told by their slot, from 1; 0 is none. */
struct ledger_frame {
    uint16_t file;              /* An ELF object, an image, a source file, or a package of R. */
    uint16_t function;          /* Only for an interpreter's. */
    uint16_t kind;              /* An enum frame_kind. */
    uint8_t column, end_column; /* Of the expression, in the innermost own frame of Python. */
    uint64_t place;             /* A line, or an address in the object, or an offset in the code. */
};

/* The text that stands for an image of compiled code: its start among `images`, and its length. */
#define IMAGE_TEXT "%u %u"
/* The function of code that is outside any, as Python has it. */
#define TOP_LEVEL "<module>"

enum block_kind {
    BLOCK_MALLOC,
    BLOCK_CALLOC,
    BLOCK_ALIGNED,
    BLOCK_SMALL, /* A stretch of a heap that small blocks were cut from. */
    BLOCK_MAPPING,
    BLOCK_FILE, /* A large mapping of one, whose faults are not counted. */
    BLOCK_NONE,
};

/* Where only some blocks are looked at, each counts for those that were passed over. */
struct ledger_stack {
    _Atomic uint64_t blocks, bytes_min, bytes_max;
    _Atomic uint64_t faulted_bytes, refaulted_bytes;
    _Atomic uint64_t curable_bytes;  /* Refaulted in blocks that the recycler would keep. */
    _Atomic uint64_t stranded_bytes; /* First touches, while the heap had as much in holes. */
    _Atomic uint64_t
        later_bytes;          /* New memory, in blocks that were not a process's first from here. */
    _Atomic int64_t since_ns; /* The earliest that new counts can be from. The command resets it. */
    _Atomic int64_t pending_bytes;  /* Absent at the last look, and perhaps used since. */
    _Atomic uint64_t import_faults; /* Of any kind, in the stretch of an import that led here. */
    /* From a sample of the blocks. */
    _Atomic uint64_t looks, sampled_bytes, huge_bytes;
    _Atomic uint64_t counted_bytes, thread_faults, process_faults; /* While a block lived. */

    atomic_uchar only_read, was_sparse; /* The last of them was never written, or hardly. */

    atomic_uchar described; /* The rest is complete. */
    uint8_t kind;           /* An enum block_kind; BLOCK_NONE for the caller of a BLAS routine. */
    uint8_t depth;
    struct ledger_frame frames[FRAMES_MOST]; /* Innermost first. */
};

/* Ties a measured shape to a stack that called it, or that allocated its output. */
struct ledger_link {
    _Atomic uint64_t hash;
    uint32_t shape, stack;
    atomic_uchar described;
};

struct ledger_process {
    _Atomic int64_t first_ns, last_ns; /* The span in which it was seen to fault. */
    _Atomic uint64_t faulted_bytes, refaulted_bytes;
    _Atomic int32_t id;
};

struct site_ledger {
    uint64_t magic;
    _Atomic uint64_t abstainers;     /* Programs that cannot record. */
    _Atomic uint64_t startup_faults; /* An allowance for loading, and for mapped files. */
    /* Of the processes that have exited, which nobody may have waited for. */
    _Atomic uint64_t exited_faults, exited_user_us, exited_system_us;
    _Atomic uint64_t yields; /* Calls of sched_yield(), in which idle BLAS threads spin. */
    atomic_uchar in_workers; /* Blocks were allocated by other threads than a process's first. */
    atomic_uchar sampled;    /* Some blocks were passed over. */
    _Atomic uint32_t stack_count, process_count, text_bytes, image_bytes;
    /* Apart from the stacks, so that a search touches few pages. */
    _Atomic uint64_t stack_hashes[LEDGER_STACKS];
    struct {
        _Atomic uint64_t hash;
        _Atomic uint32_t end; /* One past its zero; 0 until it is written. */
        uint32_t start;
    } texts[LEDGER_TEXTS];
    struct ledger_link links[LEDGER_LINKS];
    struct ledger_process processes[LEDGER_PROCESSES];
    char text[LEDGER_TEXT_BYTES];
    char images[LEDGER_IMAGE_BYTES];
    /* The last takes the stacks that found no place. */
    struct ledger_stack stacks[LEDGER_STACKS + 1];
};

/*
 * packages.c: Tells a user's own code from that of packages, by its path alone. It needs only libc.
 */

/* How the file of Python's import machinery starts. */
#define IMPORT_MACHINERY "<frozen importlib"

bool path_is_installed(const char *path);

#endif
