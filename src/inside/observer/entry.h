/* Writes to the ledger of sites. */
#ifndef GEMMFAULT_INSIDE_OBSERVER_ENTRY_H
#define GEMMFAULT_INSIDE_OBSERVER_ENTRY_H

#include "inside/shared/site_ledger.h"

#include <stddef.h>

/* NULL unless a trace command is listening. */
extern struct site_ledger *ledger __attribute__((visibility("hidden")));

void entries_attach(void);

struct stack {
    size_t depth;
    struct ledger_frame frames[FRAMES_MOST];
    bool importing; /* Python's import machinery is in it. */
};

/* Its slot, or 0 if there is no room. */
uint32_t entry_text(const char *text);
/* Whether new stacks should be kept short, so that a flood of them leaves room for other sites. */
bool entries_are_crowded(void);
/* Never NULL. */
struct ledger_stack *entry_stack(const struct stack *stack, enum block_kind kind);
void entry_link(uint32_t shape, const struct ledger_stack *stack);

#endif
