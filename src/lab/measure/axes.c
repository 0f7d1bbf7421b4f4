#include "lab/measure/measure.h"

#include "base/text.h"
#include "lab/alloc/lock.h"
#include "sys/cpus.h"
#include "sys/installed.h"

#include <ctype.h>
#include <string.h>

#define DIMENSION .kind = OPTION_INTEGER, .least = 1, .most = DIMENSION_MOST

const struct option_spec axis_n = {
    .name = "n", .letter = 'n', DIMENSION, .fallback = "1024", .help = "rows of C"};
const struct option_spec axis_m = {
    .name = "m", .letter = 'm', DIMENSION, .fallback = "1024", .help = "columns of C"};
const struct option_spec axis_k = {
    .name = "k", .letter = 'k', DIMENSION, .fallback = "32", .help = "the summed dimension"};
const struct option_spec axis_size = {
    .name = "size", .letter = 's', DIMENSION, .stands_for = "n m", .help = "n and m together"};
const struct option_spec axis_type = {.name = "type",
                                      .letter = 'T',
                                      .kind = OPTION_WORD,
                                      .words = "c s d z",
                                      .fallback = "c",
                                      .help = "element type, as in cgemm"};
const struct option_spec axis_beta = {.name = "beta",
                                      .value_name = "NUMBER",
                                      .kind = OPTION_REAL,
                                      .least = -1e30,
                                      .most = 1e30,
                                      .fallback = "0",
                                      .help = "C = A B + beta C"};
const struct option_spec axis_layout = {.name = "layout",
                                        .kind = OPTION_WORD,
                                        .words = "row col",
                                        .fallback = "row",
                                        .help = "storage order"};
const struct option_spec axis_trans = {.name = "trans",
                                       .value_name = "LETTERS",
                                       .kind = OPTION_WORD,
                                       .words = "NN NT NC TN TT TC CN CT CC",
                                       .fallback = "NN",
                                       .help = "transposition of A and B"};
const struct option_spec axis_huge = {.name = "huge",
                                      .value_name = "ADVICE",
                                      .kind = OPTION_WORD,
                                      .words = "system no yes hugetlb",
                                      .fallback = "system",
                                      .help = "huge pages"};
const struct option_spec axis_huge_flag = {
    .name = "H", .letter = 'H', .sets = &axis_huge, .sets_to = "yes"};
const struct option_spec axis_mitigate = {
    .name = "mitigate",
    .value_name = "CONTROLS",
    .remark = "--mitigate sets speculation controls for the trial alone; the mitigations in the "
              "kernel's own fault path stay as they are.",
    .kind = OPTION_WORD,
    .words = "system ssb ib both",
    .fallback = "system",
    .help = "speculation controls to switch on"};

const struct option_spec axis_lock = {.name = "lock",
                                      .value_name = "KIND",
                                      .kind = OPTION_WORD,
                                      .word_at = lock_name,
                                      .fallback = "pthread",
                                      .help = "for a pool that has one"};
const struct option_spec axis_spins = {.name = "spins",
                                       .kind = OPTION_INTEGER,
                                       .most = 1e7,
                                       .fallback = "100",
                                       .help = "before a spinning lock sleeps"};
const struct option_spec axis_callers = {.name = "callers",
                                         .kind = OPTION_INTEGER,
                                         .least = 1,
                                         .most = THREADS_MOST,
                                         .fallback = "1",
                                         .help = "threads that call at once"};
const struct option_spec axis_hold = {.name = "hold",
                                      .kind = OPTION_INTEGER,
                                      .least = 1,
                                      .most = 1024,
                                      .fallback = "1",
                                      .help = "buffers that a call takes and frees"};
const struct option_spec axis_cache = {.name = "cache",
                                       .kind = OPTION_SIZE,
                                       .most = BYTES_MOST,
                                       .fallback = "4G",
                                       .help = "the most that the bins keep"};

static bool is_cpu_list(char *text)
{
    return cpus_in_list(text) > 0;
}

const struct option_spec axis_cpus = {.name = "cpus",
                                      .value_name = "LIST",
                                      .kind = OPTION_TEXT,
                                      .words = "all",
                                      .fallback = "all",
                                      .tidy = is_cpu_list,
                                      .form = "a list of CPUs below 1024, as in 0-3,8",
                                      .repeated = true,
                                      .help = "CPUs to run on"};

const struct option_spec axis_blas = {.name = "blas",
                                      .value_name = "LIBRARY",
                                      .kind = OPTION_TEXT,
                                      .found_default = installed_default_blas,
                                      .labelled_by = "blas_label",
                                      .identified_by = "blas_path",
                                      .form =
                                          "a library's path or soname, or a name that info lists",
                                      .help = "the BLAS to load"};

/* The loader splits LD_PRELOAD at both. */
static bool is_one_library(char *text)
{
    return !strpbrk(text, " :");
}

const struct option_spec axis_preload = {.name = "preload",
                                         .value_name = "LIBRARY",
                                         .kind = OPTION_TEXT,
                                         .words = "none recycle fix",
                                         .word_at = installed_malloc_name,
                                         .fallback = "none",
                                         .tidy = is_one_library,
                                         .form =
                                             "a library's path or soname, without spaces or colons",
                                         .help = "a malloc to preload"};

static bool is_assignment(char *text)
{
    const char *at = text;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return at > text && *at == '=';
}

const struct option_spec axis_env = {.name = "env",
                                     .value_name = "NAME=VALUE",
                                     .kind = OPTION_TEXT,
                                     .words = "none",
                                     .fallback = "none",
                                     .tidy = is_assignment,
                                     .form = "NAME=VALUE",
                                     .repeated = true,
                                     .help = "a variable for the trial"};
