#include "inside/observer/stack.h"

#include "inside/observer/block.h"
#include "inside/observer/language.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "sys/bare/proc.h"

#include <stdio.h>
#include <string.h>

enum { PROBES_MOST = 64 };

struct site_ledger *ledger;
static size_t stack_places, text_room, image_room;

void entries_attach(void)
{
    ledger = shared_attach(SITES_VARIABLE, sizeof *ledger, SITES_MAGIC);
    if (ledger) {
        stack_places = shared_places(ledger->stacks, LEDGER_STACKS, LEDGER_STACKS / 16,
                                     sizeof *ledger->stacks);
        text_room = shared_places(ledger->text, LEDGER_TEXT_BYTES, LEDGER_TEXT_BYTES / 8, 1);
        image_room = shared_places(ledger->images, LEDGER_IMAGE_BYTES, 0, 1);
        regions_attach();
    }
}

uint64_t hash_of_bytes(const char *start, size_t bytes)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, start + i, bytes - i < sizeof word ? bytes - i : sizeof word);
        hash = mix(hash, word);
    }
    return hash | UINT64_C(1) << 63;
}

uint16_t entry_text(const char *text)
{
    const size_t bytes = strlen(text) + 1;
    const uint64_t hash = hash_of_bytes(text, bytes);
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        const uint32_t slot = (uint32_t)((hash + probe) % LEDGER_TEXTS);
        bool is_new;
        if (!slot_take(&ledger->texts[slot].hash, hash, &is_new))
            continue;
        const uint32_t start = is_new ? atomic_fetch_add(&ledger->text_bytes, (uint32_t)bytes) : 0;
        if (is_new && start + bytes <= text_room) {
            memcpy(ledger->text + start, text, bytes);
            ledger->texts[slot].start = start;
            ledger->texts[slot].end = (uint32_t)(start + bytes);
        }
        return (uint16_t)(slot + 1);
    }
    return 0;
}

uint16_t entry_image(const void *image, size_t bytes)
{
    if (!image || ledger->image_bytes + bytes > image_room)
        return 0;
    const uint32_t start = atomic_fetch_add(&ledger->image_bytes, (uint32_t)bytes);
    if (start + bytes > image_room)
        return 0;
    memcpy(ledger->images + start, image, bytes);
    char text[sizeof "4294967295 4294967295"];
    snprintf(text, sizeof text, IMAGE_TEXT, start, (unsigned)bytes);
    return entry_text(text);
}

bool entries_are_crowded(void)
{
    return ledger->stack_count > stack_places / 2;
}

struct ledger_stack *entry_stack(const struct stack *stack, enum block_kind kind)
{
    uint64_t hash = mix(1, kind);
    for (size_t i = 0; i < stack->depth; i++) {
        uint64_t words[sizeof *stack->frames / sizeof(uint64_t)];
        memcpy(words, &stack->frames[i], sizeof words);
        hash = mix(mix(hash, words[0]), words[1]);
    }
    for (size_t probe = 0; probe < PROBES_MOST; probe++) {
        const size_t slot = (hash + probe) % stack_places;
        struct ledger_stack *entry = &ledger->stacks[slot];
        bool is_new;
        if (!slot_take(&ledger->stack_hashes[slot], hash | UINT64_C(1) << 63, &is_new))
            continue;
        if (is_new) {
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
        bool is_new;
        if (!slot_take(&link->hash, hash, &is_new))
            continue;
        if (is_new) {
            link->shape = shape;
            link->stack = place;
            link->described = true;
        }
        return;
    }
}

void stack_slide(struct stack *stack, struct ledger_frame frame, size_t most, size_t window)
{
    if (stack->depth >= most) {
        struct ledger_frame *first = &stack->frames[stack->depth-- - window];
        memmove(first, first + 1, (window - 1) * sizeof frame);
    }
    stack->frames[stack->depth++] = frame;
}

bool stack_add(struct stack *stack, struct ledger_frame frame, bool own)
{
    const size_t around = stack->most / 8;
    stack->has_own = stack->has_own || own;
    stack_slide(stack, frame, stack->has_own ? stack->most : stack->most - around, around);
    return stack->depth < stack->most;
}

enum { FRAMES_IF_CROWDED = 8 };

static bool was_importing;
static uint64_t faults_before;

void capture_start(bool forked)
{
    was_importing = !forked;
    faults_before = faults_so_far(RUSAGE_SELF);
}

/* An import faults mostly on files and small objects, which the blocks among them can vouch for. */
static void count_import_faults(struct ledger_stack *entry, bool importing)
{
    const uint64_t faults = importing ? faults_so_far(RUSAGE_SELF) : 0;
    if (importing && was_importing) {
        entry->import_faults += faults - faults_before;
        regions_add(entry, (struct region_counts){.import_faults = faults - faults_before});
    }
    was_importing = importing;
    faults_before = faults;
}

struct ledger_stack *capture_stack(enum block_kind kind)
{
    static struct stack stack;
    stack.depth = 0;
    stack.has_own = stack.importing = false;
    stack.most = entries_are_crowded() ? FRAMES_IF_CROWDED : FRAMES_MOST;
    const struct runtime *interpreter = native_frames(&stack);
    if (interpreter)
        interpreter->add_frames(&stack);
    struct ledger_stack *entry = entry_stack(&stack, kind);
    if (interpreter)
        count_import_faults(entry, stack.importing);
    return entry;
}
