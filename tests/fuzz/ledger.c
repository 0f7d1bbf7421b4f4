/* Reads shared memory that a traced or fixed program has scribbled on. */
#include "base/heap.h"
#include "program/fix/fix.h"
#include "program/profile/profile.h"
#include "program/record/record.h"
#include "render.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct window {
    void *start;
    size_t bytes;
};

#define WINDOW(member)                                                                             \
    {                                                                                              \
        &(member), sizeof(member)                                                                  \
    }

/* The input is a series of patches: a window, two bytes of offset, a length, and that many bytes.
 */
static void scribble(const struct listener *listener, struct tally *counts, const uint8_t *data,
                     size_t size)
{
    struct call_ledger *calls = listener->ledger;
    struct site_ledger *sites = listener->sites;
    const struct window windows[] = {
        WINDOW(*counts),
        {calls, offsetof(struct call_ledger, libraries[2])},
        WINDOW(calls->unseen),
        WINDOW(calls->measured.entries[0]),
        WINDOW(calls->measured.entries[1]),
        WINDOW(calls->measured.entries[LEDGER_SHAPES]),
        WINDOW(calls->counted.entries[0]),
        {sites, offsetof(struct site_ledger, stack_hashes[2])},
        {sites->texts, 64},
        {sites->links, 96},
        {sites->processes, 96},
        {sites->text, 256},
        {sites->images, 1024},
        {sites->cells, 16},
        {sites->regions, 2 * sizeof *sites->regions},
        {sites->parts, 2 * sizeof *sites->parts},
        WINDOW(sites->stacks[0]),
        WINDOW(sites->stacks[1]),
        WINDOW(sites->stacks[LEDGER_STACKS]),
    };
    calls->measured.in_use = calls->counted.in_use = true;
    sites->stack_hashes[0] = sites->stack_hashes[1] = 1;
    for (size_t at = 0; at + 4 < size;) {
        const struct window *window = &windows[data[at] % LENGTH(windows)];
        size_t offset = data[at + 1] + 256 * (size_t)data[at + 2];
        size_t length = data[at + 3];
        for (at += 4; length && at < size; length--)
            ((uint8_t *)window->start)[offset++ % window->bytes] = data[at++];
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct call_ledger calls;
    struct tally counts = {0};
    memset(&calls, 0, sizeof calls);
    const struct listener listener = {&calls, heap_array(1, sizeof(struct site_ledger))};
    scribble(&listener, &counts, data, size);
    free(fix_summary(&counts, true));
    struct profile *profile = profile_new(json_pack(
        "{ss s{si} s[s]}", "command", "trace", "machine", "page_bytes", 4096, "program", "true"));
    json_t *run = json_pack("{sf sf si}", "seconds", 0.1, "system_seconds", 0.1, "faults", 50000);
    record_ended(profile, &listener, run);
    render_profile(profile, WHOLE_RUN);
    json_decref(run);
    profile_free(profile);
    free(listener.sites);
    return 0;
}
