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
/* For a new block that could have huge pages. An unknown kind goes by the last such block. */
bool kind_expects_filling(const struct block *block);
/* For a block of a heap that is freed. Of a kind that gets filled, one in so many bytes will do. */
bool kind_is_due_a_look(const struct block *block);
/* As a block is freed, with its `resident` counted if it is not `cleared`. Is it worth keeping? */
bool kind_note_freed(const struct block *block);
/* Its pages had to be taken back. */
void kind_note_unused(const struct block *block);

#endif
