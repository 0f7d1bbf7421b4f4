#include "engine/warning.h"

#include "base/record.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>

enum { MESSAGES_MOST = 5 };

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
        [WARNING_STOPPED_EARLY] = "stopped-early",
        [WARNING_MIXED_TRIALS] = "mixed-trials",
        [WARNING_UNLIKE_ROWS] = "unlike-rows",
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
        [WARNING_SITES_INCOMPLETE] = "sites-incomplete",
        [WARNING_MORE_MEMORY] = "more-memory",
        [WARNING_PROGRAM_FAILED] = "program-failed",
        [WARNING_UNDER_FIX] = "under-fix",
    };
    return codes[warning];
}

/* The entry with that code and message, or a new one. */
static json_t *entry_for(json_t *warnings, const char *code, const char *message)
{
    json_t *last = NULL;
    size_t alike = 0;
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *entry = json_array_get(warnings, i);
        if (!record_is(entry, "code", code))
            continue;
        if (record_is(entry, "message", message))
            return entry;
        last = entry;
        alike++;
    }
    if (alike > MESSAGES_MOST)
        return last;
    if (alike == MESSAGES_MOST)
        message = "there are more like these, with details of their own";
    json_array_append_new(warnings,
                          json_pack("{ss ss s[]}", "code", code, "message", message, "rows"));
    return json_array_get(warnings, json_array_size(warnings) - 1);
}

void warn(json_t *result, enum warning warning, const json_t *row, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    json_t *message = value_of_text(text);
    json_t *entry = entry_for(record_get(result, "warnings"), warning_code(warning),
                              json_string_value(message));
    if (row)
        json_array_append(record_get(entry, "rows"), record_get(row, "id"));
    json_decref(message);
    free(text);
}
