/* ipi: inter-processor interrupts, for the sender and for bystanders. */
#include "lab/ipi/ipi.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "sys/cpus.h"

/* As far as the published table goes. */
enum { BUSY_DEFAULT_MOST = 7 };

static int ipi(const struct invocation *call)
{
    json_t *counts = json_array();
    for (size_t busy = 0; busy < cpus_usable() && busy <= BUSY_DEFAULT_MOST; busy++)
        json_array_append_new(counts, json_integer((json_int_t)busy));
    json_t *methods = option_words(option_find(experiment_ipi.axes, "method"));
    return tabulate(
        call, (struct presets){.lists = json_pack("{so so}", "method", methods, "busy", counts)});
}

static const struct option_spec bystander = {.name = "bystander",
                                             .setting = "bystander",
                                             .help = "measure what the interrupts cost other work"};
static const struct option_spec *const options[] = {&bystander, &option_seconds, TABLE_OPTIONS,
                                                    NULL};

const struct command command_ipi = {
    .name = "ipi",
    .summary = "What do inter-processor interrupts cost, for the sender and for bystanders?",
    .experiment = &experiment_ipi,
    .takes_lists = true,
    .options = options,
    .main = ipi,
};
