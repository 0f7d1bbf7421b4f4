/* Tells a user's own code from that of packages, by its path alone. It needs only libc. */
#ifndef GEMMFAULT_INSIDE_SHARED_PACKAGES_H
#define GEMMFAULT_INSIDE_SHARED_PACKAGES_H

#include <stdbool.h>

/* How the file of Python's import machinery starts. */
#define IMPORT_MACHINERY "<frozen importlib"

bool path_is_installed(const char *path);

#endif
