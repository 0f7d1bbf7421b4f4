#include "inside/shared/variables.h"

#include <stdlib.h>
#include <string.h>

bool variable_read(const char *name, char word[static VARIABLE_MOST])
{
    const char *value = getenv(name);
    size_t length = 0;
    for (; value && *value && length + 1 < VARIABLE_MOST; value++)
        if (!strchr(" \t\r\n", *value))
            word[length++] = (char)(*value >= 'A' && *value <= 'Z' ? *value | ' ' : *value);
    word[length] = '\0';
    return length > 0;
}
