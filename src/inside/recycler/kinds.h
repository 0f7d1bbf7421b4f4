/*
 * Where clearing pays, from what the program has been seen to do. Requests are of one *kind* if
 * they have the same caller and about the same size. All of this needs the lock.
 */
#ifndef GEMMFAULT_INSIDE_RECYCLER_KINDS_H
#define GEMMFAULT_INSIDE_RECYCLER_KINDS_H

#include "inside/recycler/table.h"

enum service {
    SERVE_RESIDENT, /* It is worth clearing a resident block for. */
    SERVE_FRESH,    /* It gets absent pages, which will show what is done with them. */
    SERVE_UNSEEN,   /* The same, but the kind is known to be sparse, and is not even followed. */
};

/* To be asked once for each request. */
enum service kind_service(const struct request *request);
/* Of the last block of that kind whose use is known; negative if there has been none. */
double kind_filled_share(const struct request *request);
/* For a new block that could have huge pages. An unknown kind goes by the last such block. */
bool kind_expects_filling(const struct block *block);
/* As a block is freed, with its `resident` counted if it is not `cleared`. Is it worth keeping? */
bool kind_note_freed(const struct block *block);
/* Its pages had to be taken back. */
void kind_note_unused(const struct block *block);

/*
 * The allocator's heap reuses memory for nothing, until it gives that memory back. Whether it does
 * so often enough that a block of this size is better cleared and kept by the recycler.
 */
bool heap_refaults(size_t size);
void heap_note_reused(size_t bytes);
/* Pages that did not come with a block. While the process grows, refaults may well stop. */
void heap_note_missing(const struct request *request, size_t bytes, bool refaults);

#endif
