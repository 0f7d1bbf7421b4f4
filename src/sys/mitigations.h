/* Mitigations of speculative execution: those of the boot, and the two that a task can choose. */
#ifndef GEMMFAULT_SYS_MITIGATIONS_H
#define GEMMFAULT_SYS_MITIGATIONS_H

#include "base/error.h"

#include <jansson.h>

/* What one choice at boot switches off. Some vulnerabilities share a cure and go together. */
struct mitigation {
    const char *name;
    const char *vulnerabilities; /* Names under /sys/devices/system/cpu/vulnerabilities. */
    const char *parameters;      /* For the kernel's command line, on x86. */
    const char *built_on;        /* Another, without which the kernel may drop this one; or NULL. */
};

/* Ends with a NULL name. */
extern const struct mitigation mitigations[];

/* A new object: the kernel's statement on each vulnerability. */
json_t *mitigations_read(void);
/* Only the boot parameters that bear on results, since the others can be private. Or NULL. */
char *mitigations_boot_parameters(void);

/* Switches on "ssb", "ib" or "both" for this thread and its future ones. It must change something.
 */
bool speculation_restrict(const char *which, struct error *error);
/* The state read back from the kernel, as in "ssb=on ib=off". The caller frees it. */
char *speculation_state(void);

#endif
