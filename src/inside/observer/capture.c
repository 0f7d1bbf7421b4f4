#include "inside/observer/capture.h"

#include "inside/observer/native.h"
#include "inside/observer/python.h"
#include "sys/bare/proc.h"

enum { NATIVE_UNDER_PYTHON = 10, FRAMES_IF_CROWDED = 6 };

static bool was_importing;
static uint64_t faults_before;

void capture_start(bool forked)
{
    was_importing = !forked;
    faults_before = faults_so_far(RUSAGE_SELF);
}

/* An import faults mostly on files and small objects, which the blocks among them can vouch for. */
static void charge_import(struct ledger_stack *entry, bool importing)
{
    const uint64_t faults = importing ? faults_so_far(RUSAGE_SELF) : 0;
    if (importing && was_importing)
        entry->import_faults += faults - faults_before;
    was_importing = importing;
    faults_before = faults;
}

struct ledger_stack *capture_stack(enum block_kind kind)
{
    static struct stack stack;
    stack.depth = 0;
    stack.importing = false;
    const size_t most = entries_are_crowded() ? FRAMES_IF_CROWDED : FRAMES_MOST;
    const uintptr_t interpreter = python_interpreter();
    const size_t under_python = most / 2 < NATIVE_UNDER_PYTHON ? most / 2 : NATIVE_UNDER_PYTHON;
    native_frames(&stack, interpreter ? under_python : most, interpreter);
    if (interpreter)
        python_frames(&stack, most);
    struct ledger_stack *entry = entry_stack(&stack, kind);
    if (interpreter)
        charge_import(entry, stack.importing);
    return entry;
}
