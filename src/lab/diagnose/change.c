/* What a remedy changes, read off the axes of its two cases. */
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "lab/diagnose/remedy.h"
#include "lab/gemm/gemm.h"

#include <stdlib.h>
#include <string.h>

/* The first that applies names the action. A value of NULL is any. */
static const struct clause {
    const char *axis, *value;
    enum action action;
    const char *words;
} clauses[] = {
    {"alloc", "reuse", ACTION_REUSE, "allocate the output once, before the loop, and reuse it"},
    {"preload", "fix", ACTION_FIX, "run the program under gemmfault fix"},
    {"threads", "1", ACTION_THREADS, "run the BLAS on one thread"},
    {"threads", NULL, ACTION_THREADS, "set the threads of the BLAS to"},
    {"huge", "yes", ACTION_HUGE_PAGES, "ask for huge pages"},
    {"huge", "no", ACTION_HUGE_PAGES, "keep it out of huge pages"},
    {"alloc", "malloc", ACTION_PLACEMENT, "take it from malloc"},
    {"alloc", "calloc", ACTION_PLACEMENT, "take it from calloc"},
    {"alloc", "aligned", ACTION_PLACEMENT, "take it from aligned_alloc"},
    {"alloc", "mmap", ACTION_PLACEMENT, "give it a mapping of its own"},
    {"offset", "0", ACTION_PLACEMENT, "start it at the start of its allocation"},
    {"pad", NULL, ACTION_PLACEMENT, "set the extra elements in its leading dimension to"},
    {"prefault", "none", ACTION_PREFAULT, "leave out the prefault"},
    {"prefault", "memset", ACTION_PREFAULT, "clear it before the call"},
    {"prefault", "touch", ACTION_PREFAULT, "write to each of its pages before the call"},
    {"prefault", "populate", ACTION_PREFAULT, "have the kernel fault it in before the call"},
    {"prefault", "parallel", ACTION_PREFAULT, "fault it in from several threads before the call"},
    {"prefault", "guarded", ACTION_PREFAULT, "fault it in from several threads if it is fresh"},
    {"preload", "jemalloc", ACTION_PLACEMENT, "preload jemalloc"},
    {"numa", "local", ACTION_PLACEMENT, "keep memory on the threads' own NUMA nodes"},
};

const char *action_name(enum action action)
{
    static const char *const names[] = {[ACTION_NOTHING] = "nothing",
                                        [ACTION_REUSE] = "reuse",
                                        [ACTION_FIX] = "fix",
                                        [ACTION_PREFAULT] = "prefault",
                                        [ACTION_HUGE_PAGES] = "huge-pages",
                                        [ACTION_THREADS] = "threads",
                                        [ACTION_PLACEMENT] = "placement",
                                        [ACTION_OTHER] = "other"};
    return names[action];
}

struct change change_between(const struct reading *with, const struct reading *without)
{
    json_t *left = json_object();
    for (const struct option_spec *const *axis = experiment_gemm.axes; *axis; axis++) {
        const json_t *value = json_object_get(with->row, (*axis)->name);
        if (value && !json_equal(value, json_object_get(without->row, (*axis)->name)))
            record_give_text(left, (*axis)->name, value_text(value));
    }
    struct change change = {.action = ACTION_OTHER, .clauses = json_array()};
    for (const struct clause *clause = clauses; clause < clauses + LENGTH(clauses); clause++) {
        if (!record_has(left, clause->axis) ||
            (clause->value && !record_is(left, clause->axis, clause->value)))
            continue;
        change.action = json_array_size(change.clauses) ? change.action : clause->action;
        json_array_append_new(change.clauses, clause->value
                                                  ? json_string(clause->words)
                                                  : json_sprintf("%s %s", clause->words,
                                                                 record_text(left, clause->axis)));
        if (text_among(clause->axis, "preload threads numa"))
            change.of_process = true;
        else
            change.of_output = true;
        json_object_del(left, clause->axis);
    }
    if (change.action == ACTION_REUSE && record_is(left, "beta", "0")) {
        json_array_append_new(change.clauses,
                              json_string("pass beta 0 for the first product into it, as a fresh "
                                          "output holds only zeros"));
        json_object_del(left, "beta");
    }
    const char *axis;
    json_t *value;
    json_object_foreach (left, axis, value) {
        json_array_append_new(change.clauses,
                              json_sprintf("set %s to %s", axis, json_string_value(value)));
        change.of_more = true;
    }
    json_decref(left);
    return change;
}
