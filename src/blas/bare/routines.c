#include "blas/bare/routines.h"

#define TAKEN(name) [ARGUMENT_##name] = true
#define LAYOUT(name, capitals, columns, ...) {#name, {ARGUMENTS(TAKEN, TAKEN, __VA_ARGS__)}},

const struct routine_layout routine_layouts[ROUTINE_COUNT] = {EACH_ROUTINE(LAYOUT)};
