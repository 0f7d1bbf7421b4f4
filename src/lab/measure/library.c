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

/* NULL if the library did not say what it is. */
static char *short_description(const json_t *row)
{
    if (!record_has(row, "blas_name"))
        return NULL;
    char *text = text_copy(record_text(row, "blas_name"));
    if (record_has(row, "blas_version"))
        text_add(&text, " ", "%s", record_text(row, "blas_version"));
    if (record_has(row, "blas_threading"))
        text_add(&text, " ", "%s", record_text(row, "blas_threading"));
    if (record_count(row, "blas_integer_bits") == 64)
        text_add(&text, " ", "64-bit");
    return text;
}

void library_label(const json_t *rows)
{
    json_t *values = json_object(); /* For each description, those of --blas that came to it. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            char *text = short_description(row);
            if (!text)
                continue;
            array_add_once(array_under(values, text), record_text(row, "blas"));
            if (json_array_size(json_object_get(values, text)) > 1)
                text_add(&text, " ", "(%s)", record_text(row, "blas"));
            record_give_text(row, "blas_label", text);
        }
    }
    json_decref(values);
}

void library_summarise(const json_t *rows, json_t *facts)
{
    enum { LISTED_MOST = 12 };
    json_t *texts = json_array();
    const bool threads_vary = rows_vary(rows, "threads_used");
    for (size_t i = 0; i < json_array_size(rows) && json_array_size(texts) < LISTED_MOST; i++) {
        json_t *row = json_copy(json_array_get(rows, i));
        if (threads_vary)
            json_object_del(row, "threads_used");
        char *text = library_description(row);
        if (text)
            array_add_once(texts, text);
        free(text);
        json_decref(row);
    }
    for (size_t i = 0; i < json_array_size(texts); i++) {
        char *label = json_array_size(texts) > 1 ? text_format(LIBRARY_LABEL " %zu", i + 1)
                                                 : text_copy(LIBRARY_LABEL);
        json_object_set(facts, label, json_array_get(texts, i));
        free(label);
    }
    json_decref(texts);
}

void view_blas(struct page *page, const json_t *row)
{
    char *text = library_description(row);
    if (text)
        page_fact(page, LIBRARY_LABEL, "%s", text);
    free(text);
}
