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
#include <sys/syscall.h>
#include <unistd.h>

#define SITES_VARIABLE "GEMMFAULT_SITES"
#define SITES_MAGIC UINT64_C(0x3373657469736667)

enum {
    LEDGER_STACKS = 8192,
    LEDGER_TEXTS = 16384,
    LEDGER_TEXT_BYTES = 1 << 20,
    LEDGER_LINKS = 4096,
    LEDGER_PROCESSES = 1024,
    LEDGER_IMAGE_BYTES = 8 << 20,
    LEDGER_REGIONS = 16384,
    LEDGER_PARTS = 32768,
    LEDGER_CELLS = 4096,
    LEDGER_QUESTIONS = 8,
    LEDGER_ANSWER_BYTES = 4096,
    REGION_NAME_BYTES = 200,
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

/* The text that stands for an image, of compiled code or of a cell: its start among `images`, and
 * its length. */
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

/* What happened while a region of that name was open in a process. */
struct ledger_region {
    _Atomic uint64_t hash;
    _Atomic uint64_t entries, ns, faults, major_faults, user_us, system_us;
    _Atomic uint64_t faulted_bytes, refaulted_bytes;
    _Atomic uint32_t open; /* Entries that have not ended. */
    atomic_uchar described;
    char name[REGION_NAME_BYTES + 1];
};

/* A stack's part of that. */
struct ledger_part {
    _Atomic uint64_t key; /* The region's place, from 1, and in the low half the stack's. */
    _Atomic uint64_t blocks, faulted_bytes, refaulted_bytes, import_faults;
};

/* Code that is in no file, as in a notebook. Its image has a line with its title, and its text. */
struct ledger_cell {
    _Atomic uint16_t file, image;
};

/* The program wants the report on a region. It has it once the two numbers are equal. */
struct ledger_question {
    _Atomic uint32_t asked, answered;
    uint32_t region;
    char answer[LEDGER_ANSWER_BYTES];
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
    atomic_uchar sees_all;   /* The command wants none to be. */
    atomic_uchar has_regions, lost_regions, is_answering;
    _Atomic uint32_t wakings; /* A futex, on which the command waits between its ticks. */
    _Atomic uint32_t question_count, cell_count;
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
    struct ledger_cell cells[LEDGER_CELLS];
    struct ledger_question questions[LEDGER_QUESTIONS];
    struct ledger_region regions[LEDGER_REGIONS];
    struct ledger_part parts[LEDGER_PARTS];
    char text[LEDGER_TEXT_BYTES];
    char images[LEDGER_IMAGE_BYTES];
    /* The last takes the stacks that found no place. */
    struct ledger_stack stacks[LEDGER_STACKS + 1];
};

/* As in linux/futex.h, which not every libc has. */
enum { LEDGER_WAIT = 0, LEDGER_WAKE = 1 };

static inline void ledger_wake(struct site_ledger *shared)
{
    shared->wakings++;
    syscall(SYS_futex, &shared->wakings, LEDGER_WAKE, 1, NULL, NULL, 0);
}

/*
 * packages.c: Tells a user's own code from that of packages, by its path alone. It needs only libc.
 */

/* How the file of Python's import machinery starts. */
#define IMPORT_MACHINERY "<frozen importlib"

bool path_is_installed(const char *path);

#endif
