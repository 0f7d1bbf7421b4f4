/* contend: allocators under concurrent callers. */
#include "lab/contend/contend.h"
#include "cmd/measure.h"
#include "cmd/options.h"

static int contend(const struct invocation *call)
{
    return tabulate(call, (struct presets){0});
}

static const struct option_spec *const options[] = {&option_seconds, &option_lock_time,
                                                    TABLE_OPTIONS, NULL};

const struct command command_contend = {
    .name = "contend",
    .summary = "What do an allocator's locks cost concurrent callers?",
    .experiment = &experiment_contend,
    .takes_lists = true,
    .options = options,
    .main = contend,
};
