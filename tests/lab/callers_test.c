/* What concurrent callers count. */
#include "../tap.h"
#include "lab/measure/callers.h"

static void make_calls(struct caller *caller, atomic_int *current, enum stage stage, int calls)
{
    *current = (int)stage;
    for (int i = 0; i < calls; i++)
        caller_continues(caller);
}

int main(void)
{
    atomic_int current;
    struct caller caller = {.current_stage = &current};
    make_calls(&caller, &current, STAGE_WARMING, 5);
    make_calls(&caller, &current, STAGE_COUNTED, 7);
    make_calls(&caller, &current, STAGE_STOPPED, 1);
    tap_check(caller.counted.calls == 7, "only the calls of the counted stage count");

    struct caller starved = {.current_stage = &current};
    make_calls(&starved, &current, STAGE_WARMING, 5);
    make_calls(&starved, &current, STAGE_STOPPED, 1);
    tap_check(starved.counted.calls == 0, "a caller that missed that stage counts none");
    return tap_done();
}
