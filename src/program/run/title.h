/* A user's program, as trace and tune name it. */
#ifndef GEMMFAULT_PROGRAM_RUN_TITLE_H
#define GEMMFAULT_PROGRAM_RUN_TITLE_H

#include "engine/plan.h"

/* Its command, cut short to serve as a title; or NULL. The caller frees it. */
char *view_program(const struct plan *plan);

#endif
