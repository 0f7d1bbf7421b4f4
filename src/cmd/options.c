#include "cmd/options.h"

#include "base/text.h"
#include "engine/settings.h"
#include "engine/statistics.h"
#include "lab/diagnose/code.h"
#include "lab/measure/measure.h"
#include "output/format.h"

const struct option_spec option_help = {.name = "help", .letter = 'h', .help = "show this list"};
const struct option_spec option_format = {
    .name = "format",
    .kind = OPTION_WORD,
    .word_at = format_name,
    .word_for = format_name_of_ending,
    .help = "output format; by the ending of --output, or else text"};
const struct option_spec option_columns = {.name = "columns",
                                           .value_name = "NAMES",
                                           .kind = OPTION_TEXT,
                                           .form = "names, separated by commas",
                                           .help = "the columns to show, in order"};
const struct option_spec option_plot = {.name = "plot",
                                        .value_name = "AXIS",
                                        .kind = OPTION_TEXT,
                                        .words = PLOT_BARS " size",
                                        .form = "a numeric axis",
                                        .help = "what an SVG draws"};
const struct option_spec option_y = {.name = "y",
                                     .value_name = "COLUMN",
                                     .kind = OPTION_TEXT,
                                     .form = "speedup, or a measured column",
                                     .help = "the figure that a plot or a pivot shows"};
const struct option_spec option_panels = {.name = "panels",
                                          .value_name = "AXIS",
                                          .kind = OPTION_TEXT,
                                          .form = "an axis",
                                          .help = "a panel of the plot for each of its values"};
const struct option_spec option_pivot = {.name = "pivot",
                                         .value_name = "AXES",
                                         .kind = OPTION_TEXT,
                                         .is_list = true,
                                         .form = "axes, separated by commas",
                                         .help = "the axes that go across the table"};
const struct option_spec option_private = {
    .name = "private",
    .value_name = "WHETHER",
    .kind = OPTION_WORD,
    .words = "yes no",
    .help = "leave out arguments, host, home folders and stderr; yes in Markdown, HTML and SVG"};
const struct option_spec option_source = {.name = "source",
                                          .value_name = "WHETHER",
                                          .setting = "source",
                                          .kind = OPTION_WORD,
                                          .words = "yes no",
                                          .fallback = "yes",
                                          .help = "keep and show the text of a trace's lines"};
const struct option_spec option_table = {.name = "table",
                                         .kind = OPTION_WORD,
                                         .words = "calls sites ranks processes regions timeline",
                                         .fallback = "calls",
                                         .help = "the table of a trace to show"};
const struct option_spec option_from = {.name = "from",
                                        .value_name = "TIME",
                                        .kind = OPTION_SECONDS,
                                        .most = 1e9,
                                        .help = "conclude about a trace from this time on"};
const struct option_spec option_to = {.name = "to",
                                      .value_name = "TIME",
                                      .kind = OPTION_SECONDS,
                                      .least = 0.001,
                                      .most = 1e9,
                                      .help = "conclude about a trace until this time"};
const struct option_spec option_region = {.name = "region",
                                          .value_name = "NAME",
                                          .kind = OPTION_TEXT,
                                          .form = "a name",
                                          .help =
                                              "conclude about a part that the program has named"};
const struct option_spec option_output = {.name = "output",
                                          .value_name = "FILE",
                                          .letter = 'o',
                                          .kind = OPTION_TEXT,
                                          .form = "a file",
                                          .help = "where the result goes"};
const struct option_spec option_save = {.name = "save",
                                        .value_name = "FILE",
                                        .kind = OPTION_TEXT,
                                        .form = "a file",
                                        .help = "keep each trial as it ends"};
const struct option_spec option_overwrite = {.name = "overwrite",
                                             .help = "let --save replace its file"};
const struct option_spec option_resume = {
    .name = "resume", .spares_operands = true, .help = "finish the plan in the file of --save"};
const struct option_spec option_sysroot = {.name = "sysroot",
                                           .value_name = "FOLDER",
                                           .kind = OPTION_TEXT,
                                           .form = "a directory",
                                           .help = "read a saved /proc and /sys"};
const struct option_spec option_reps = {.name = "reps",
                                        .setting = "reps",
                                        .letter = 'r',
                                        .kind = OPTION_INTEGER,
                                        .least = 1,
                                        .most = 1e9,
                                        .help = "calls in a trial"};
const struct option_spec option_trials = {.name = "trials",
                                          .setting = "rounds",
                                          .kind = OPTION_INTEGER,
                                          .least = 1,
                                          .most = TRIALS_MOST,
                                          .help = "trials of each case"};
const struct option_spec option_memory = {.name = "memory",
                                          .setting = "memory",
                                          .kind = OPTION_SIZE,
                                          .least = 4096,
                                          .most = BYTES_MOST,
                                          .words = "all",
                                          .fallback = TEXT_OF(WINDOW_DEFAULT_MIB) "M",
                                          .help = "the memory that outputs are taken from in turn"};
const struct option_spec option_time_limit = {.name = "time-limit",
                                              .value_name = "SECONDS",
                                              .kind = OPTION_SECONDS,
                                              .least = 0.001,
                                              .most = 1e7,
                                              .help =
                                                  "seconds after which no further trial starts"};
const struct option_spec option_seed = {.name = "seed",
                                        .value_name = "NUMBER",
                                        .setting = "seed",
                                        .kind = OPTION_INTEGER,
                                        .most = 0x1p53,
                                        .help = "fixes the shuffled order of the trials"};
const struct option_spec option_margin = {.name = "margin",
                                          .value_name = "PERCENT",
                                          .setting = "margin",
                                          .kind = OPTION_PERCENT,
                                          .least = 0,
                                          .most = 1000,
                                          .fallback = TEXT_OF(MARGIN_DEFAULT),
                                          .help = "cases that differ by less count as the same"};
const struct option_spec option_baseline = {.name = "baseline",
                                            .value_name = "AXIS",
                                            .makes_cases = true,
                                            .kind = OPTION_TEXT,
                                            .form = "AXIS or AXIS=VALUE",
                                            .help = "the rows that others are compared with"};
const struct option_spec option_like = {.name = "like",
                                        .value_name = "PROGRAM",
                                        .setting = "like",
                                        .kind = OPTION_WORD,
                                        .words = "numpy",
                                        .help = "set the axes to what this program does"};
const struct option_spec option_language = {.name = "language",
                                            .setting = "language",
                                            .kind = OPTION_WORD,
                                            .words = LANGUAGE_WORDS,
                                            .help =
                                                "the language of the code that a diagnosis shows"};
const struct option_spec option_for = {.name = "for",
                                       .value_name = "WHOM",
                                       .setting = "advice_for",
                                       .kind = OPTION_WORD,
                                       .words = "caller library",
                                       .fallback = "caller",
                                       .help = "whom the advice of a diagnosis is for"};
const struct option_spec option_shapes = {.name = "shapes",
                                          .value_name = "FILE",
                                          .makes_cases = true,
                                          .setting = "shapes",
                                          .kind = OPTION_TEXT,
                                          .form = "a file that trace saved",
                                          .help = "replay the calls of a saved trace"};
const struct option_spec option_seconds = {.name = "seconds",
                                           .setting = "seconds",
                                           .kind = OPTION_SECONDS,
                                           .least = 0.001,
                                           .most = 3600,
                                           .fallback = TEXT_OF(SECONDS_DEFAULT),
                                           .help = "the counted time of a trial"};
const struct option_spec option_lock_time = {.name = "lock-time",
                                             .setting = "lock_time",
                                             .help = "measure the time spent waiting for locks"};
const struct option_spec option_dry_run = {.name = "dry-run",
                                           .help = "list the cases with their memory, and stop"};
