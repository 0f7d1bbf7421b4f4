/* Where this program's own files are, in the build folder or installed. */
#ifndef GEMMFAULT_SYS_SELF_H
#define GEMMFAULT_SYS_SELF_H

#include "base/error.h"

/* The executable. Not to be freed. */
const char *self_path(void);
/* A library that ships with the program, or NULL with the reason. The caller frees the path. */
char *self_module(const char *name, struct error *error);

#endif
