#include "tap.h"

#include <stdarg.h>
#include <stdio.h>

static int count;

bool tap_check(bool passed, const char *format, ...)
{
    printf("%sok %d - ", passed ? "" : "not ", ++count);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    return passed;
}

void tap_skip(const char *name, const char *reason)
{
    printf("ok %d - %s # SKIP %s\n", ++count, name, reason);
}

int tap_done(void)
{
    printf("1..%d\n", count);
    return 0;
}
