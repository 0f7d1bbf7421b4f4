#include "lab/measure/measure.h"

#include "base/record.h"
#include "base/text.h"
#include "engine/table.h"

#include <stdlib.h>

char *library_description(const json_t *row)
{
    if (!record_has(row, "blas_path"))
        return NULL;
    char *text =
        text_copy(record_has(row, "blas_name") ? record_text(row, "blas_name") : "unidentified");
    if (record_has(row, "blas_version"))
        text_add(&text, " ", "%s", record_text(row, "blas_version"));
    if (record_has(row, "blas_kernel"))
        text_add(&text, ", ", "%s kernel", record_text(row, "blas_kernel"));
    if (record_has(row, "blas_threading"))
        text_add(&text, ", ", "%s", record_text(row, "blas_threading"));
    if (record_count(row, "blas_integer_bits") == 64)
        text_add(&text, ", ", "64-bit integers");
    const size_t threads = record_count(row, "threads_used");
    if (threads)
        text_add(&text, ", ", "%zu thread%s", threads, threads == 1 ? "" : "s");
    text_add(&text, " ", "(%s)", record_text(row, "blas_path"));
    return text;
}

void library_summarise(const json_t *rows, json_t *facts)
{
    if (rows_vary(rows, "blas_path") || rows_vary(rows, "blas_kernel"))
        return;
    json_t *row = json_deep_copy(rows_first_with(rows, "blas_path"));
    if (rows_vary(rows, "threads_used"))
        json_object_del(row, "threads_used");
    char *text = library_description(row);
    if (text)
        json_object_set_new(facts, LIBRARY_LABEL, value_of_text(text));
    free(text);
    json_decref(row);
}

void view_blas(struct page *page, const json_t *row)
{
    char *text = library_description(row);
    if (text)
        page_fact(page, LIBRARY_LABEL, "%s", text);
    free(text);
}
