#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, enum status status, const char *format, ...)
{
    struct error next = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
}
