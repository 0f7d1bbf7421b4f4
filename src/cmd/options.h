/* Options that are not axes, and that several commands share. */
#ifndef GEMMFAULT_CMD_OPTIONS_H
#define GEMMFAULT_CMD_OPTIONS_H

#include "engine/option.h"

extern const struct option_spec option_help, option_format, option_columns, option_output,
    option_plot, option_private, option_source, option_region, option_table, option_from, option_to,
    option_save, option_overwrite, option_resume, option_sysroot, option_reps, option_trials,
    option_memory, option_time_limit, option_seed, option_margin, option_baseline, option_seconds,
    option_lock_time, option_like, option_language, option_shapes, option_dry_run, option_y,
    option_panels, option_pivot, option_for;

#define OUTPUT_OPTIONS                                                                             \
    &option_format, &option_columns, &option_plot, &option_output, &option_private
#define MEASURING_OPTIONS                                                                          \
    &option_trials, &option_time_limit, &option_seed, &option_save, &option_overwrite,             \
        OUTPUT_OPTIONS
/* Further questions to a table of cases. */
#define VIEW_OPTIONS &option_baseline, &option_pivot, &option_y, &option_panels
#define TABLE_OPTIONS                                                                              \
    VIEW_OPTIONS, &option_margin, &option_dry_run, &option_resume, &option_sysroot,                \
        MEASURING_OPTIONS

#endif
