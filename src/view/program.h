/* A user's program, as trace and tune name it. */
#ifndef GEMMFAULT_VIEW_PROGRAM_H
#define GEMMFAULT_VIEW_PROGRAM_H

#include "engine/plan.h"

/* Its command, cut short to serve as a title; or NULL. The caller frees it. */
char *view_program(const struct plan *plan);

#endif
