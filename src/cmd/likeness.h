/* Cases of the gemm experiment that are like a user's program: --shapes and --like. */
#ifndef GEMMFAULT_CMD_LIKENESS_H
#define GEMMFAULT_CMD_LIKENESS_H

#include "cmd/measure.h"

bool likeness_presets(const struct invocation *call, struct presets *presets, struct error *error);
/* For a command of one case: adds it, and refuses it if it is meaningless. */
bool likeness_add_case(const struct invocation *call, struct plan *plan, struct error *error);

/* The words that diagnose a shape that trace saw. NULL if the row is, or holds no such shape. */
json_t *likeness_diagnose_command(const json_t *row);

#endif
