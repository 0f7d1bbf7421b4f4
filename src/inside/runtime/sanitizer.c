/*
 * AddressSanitizer ends a program in which any library comes before its runtime, for fear that the
 * library takes over malloc. This is how it is told not to, unless the program has its own say.
 */
#include "inside/runtime/runtime.h"
#include "inside/shared/variables.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return SANITIZER_TOLERANCE;
}
// NOLINTEND(bugprone-reserved-identifier)
