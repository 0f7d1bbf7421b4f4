#include "inside/observer/entry.h"

#include "inside/runtime/claim.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"

#include <string.h>

enum { PROBES_MOST = 64 };

struct site_ledger *ledger;
static size_t stack_places, text_room;

void entries_attach(void)
{
    ledger = shared_attach(SITES_VARIABLE, sizeof *ledger, SITES_MAGIC);
    if (ledger) {
        stack_places = shared_places(ledger->stacks, LEDGER_STACKS, sizeof *ledger->stacks);
        text_room = shared_places(ledger->text, LEDGER_TEXT_BYTES, 1);
    }
}

uint32_t entry_text(const char *text)
{
    const size_t bytes = strlen(text) + 1;
    uint64_t hash = 1;
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, text + i, bytes - i < sizeof word ? bytes - i : sizeof word);
        hash = mix(hash, word);
    }
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        const uint32_t slot = (uint32_t)((hash + probe) % LEDGER_TEXTS);
        bool claimed;
        if (!claim(&ledger->texts[slot].hash, hash | UINT64_C(1) << 63, &claimed))
            continue;
        const uint32_t start = claimed ? atomic_fetch_add(&ledger->text_bytes, (uint32_t)bytes) : 0;
        if (claimed && start + bytes <= text_room) {
            memcpy(ledger->text + start, text, bytes);
            ledger->texts[slot].start = start;
            ledger->texts[slot].end = (uint32_t)(start + bytes);
        }
        return slot + 1;
    }
    return 0;
}

bool entries_are_crowded(void)
{
    return ledger->stack_count > stack_places / 2;
}

struct ledger_stack *entry_stack(const struct stack *stack, enum block_kind kind)
{
    uint64_t hash = mix(1, kind);
    for (const struct ledger_frame *frame = stack->frames; frame < stack->frames + stack->depth;
         frame++)
        hash = mix(mix(hash, (uint64_t)frame->file << 32 | frame->function), frame->place);
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        const size_t slot = (hash + probe) % stack_places;
        struct ledger_stack *entry = &ledger->stacks[slot];
        bool claimed;
        if (!claim(&ledger->stack_hashes[slot], hash | UINT64_C(1) << 63, &claimed))
            continue;
        if (claimed) {
            entry->kind = (uint8_t)kind;
            entry->depth = (uint8_t)stack->depth;
            memcpy(entry->frames, stack->frames, stack->depth * sizeof *stack->frames);
            entry->described = true;
            ledger->stack_count++;
        }
        return entry;
    }
    return &ledger->stacks[LEDGER_STACKS];
}

void entry_link(uint32_t shape, const struct ledger_stack *stack)
{
    const uint32_t place = (uint32_t)(stack - ledger->stacks);
    const uint64_t hash = mix(mix(1, shape), place) | UINT64_C(1) << 63;
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        struct ledger_link *link = &ledger->links[(hash + probe) % LEDGER_LINKS];
        bool claimed;
        if (!claim(&link->hash, hash, &claimed))
            continue;
        if (claimed) {
            link->shape = shape;
            link->stack = place;
            link->described = true;
        }
        return;
    }
}
