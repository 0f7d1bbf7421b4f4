/*
 * What the recycler knows of a large block. It is kept apart from the block, and passed by value.
 */
#ifndef GEMMFAULT_RECYCLE_BLOCK_H
#define GEMMFAULT_RECYCLE_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIB ((size_t)1 << 20)
/* The most that an allocator adds to a large request by itself. */
#define ROUNDING_BYTES ((size_t)8192)
/* Smaller blocks go straight to the program's allocator. */
#define LARGE_BYTES ((size_t)64 << 10)
/* From here on glibc always maps a block by itself; smaller ones can come from its heap. */
#define ALWAYS_MAPPED_BYTES (32 * MIB)

struct request {
    size_t size;
    uint8_t alignment_log; /* 0 for malloc's own alignment. */
    uint8_t node;          /* Of the thread that asks. */
    bool zeroed;
};

/* For huge pages, by us. */
enum advice { NO_ADVICE, ADVICE_ON_PART, ADVICE_ON_WHOLE };

/* Of a recycled block in use that has not been seen written; see loan.h. */
enum loan {
    NO_LOAN,
    LOAN_OPEN,
    LOAN_RECALLABLE, /* What is not written can be taken back. */
    LOAN_RECALLED,
    LOAN_CHARGED, /* What is not written counts as firm slack. */
};

struct block {
    char *start;
    struct request request; /* The last that it served. */
    size_t capacity;        /* Its usable size. */
    size_t resident;        /* As far as is known. */
    size_t slack;           /* In use: what is resident beyond the request. */
    size_t firm;    /* Of the slack, or on the shelf of all: what the kernel is not free to take. */
    uint32_t forks; /* Before it was allocated. */
    uint8_t reuses; /* Stops at its maximum. */
    bool worth_keeping; /* Not if it came resident, so that the allocator is recycling it. */
    bool size_recurs;   /* One of just its size has been asked for in an earlier round. */
    enum advice advice;
    enum loan loan;
    uint32_t frees; /* Of large blocks, before it was lent. */
};

/* A difference that stops at 0. */
static inline size_t less(size_t from, size_t amount)
{
    return from > amount ? from - amount : 0;
}

static inline size_t smaller(size_t first, size_t second)
{
    return first < second ? first : second;
}

static inline size_t larger(size_t first, size_t second)
{
    return first > second ? first : second;
}

#endif
