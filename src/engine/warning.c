#include "engine/warning.h"

#include "base/record.h"

#include <stdarg.h>

const char *warning_code(enum warning warning)
{
    static const char *const codes[WARNING_COUNT] = {
        [WARNING_NO_HUGE_PAGES] = "no-huge-pages",
        [WARNING_OVERSUBSCRIBED] = "oversubscribed",
        [WARNING_THREADS_CAPPED] = "threads-capped",
        [WARNING_BIMODAL] = "bimodal",
        [WARNING_CONTENTS_DESTROYED] = "contents-destroyed",
        [WARNING_MANY_COMPARISONS] = "many-comparisons",
        [WARNING_INCOMPLETE] = "incomplete",
        [WARNING_CUT_LINE] = "cut-line",
        [WARNING_SINGLE_RUN] = "single-run",
        [WARNING_MIXED_SIDE] = "mixed-side",
        [WARNING_LOWERS_SECURITY] = "lowers-security",
        [WARNING_NO_CALLS] = "no-calls",
        [WARNING_CONCURRENT_CALLS] = "concurrent-calls",
        [WARNING_SHAPES_OVERFLOW] = "too-many-shapes",
        [WARNING_UNKNOWN_WIDTH] = "unknown-width",
        [WARNING_LIBRARY_TABLE] = "library-table",
        [WARNING_UNOBSERVED] = "unobserved",
    };
    return codes[warning];
}

void warn(json_t *result, enum warning warning, const json_t *row, const char *format, ...)
{
    json_t *warnings = json_object_get(result, "warnings");
    json_t *entry = NULL;
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (record_is(json_array_get(warnings, i), "code", warning_code(warning)))
            entry = json_array_get(warnings, i);
    if (!entry) {
        char message[1024];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        entry = json_pack("{ss so s[]}", "code", warning_code(warning), "message",
                          value_of_text(message), "rows");
        json_array_append(warnings, entry);
        json_decref(entry);
    }
    if (row)
        json_array_append(json_object_get(entry, "rows"), json_object_get(row, "id"));
}
