/* A line for each stack with its weight, as flame graph tools read them. */
#include "output/format.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *folded(const json_t *frames, const json_t *places)
{
    char *text = text_copy("");
    for (size_t i = 0; i < json_array_size(places); i++) {
        const size_t place = (size_t)json_integer_value(json_array_get(places, i));
        char *name = text_copy(record_text(json_array_get(frames, place), "name"));
        for (char *at = name; (at = strchr(at, ';'));)
            *at = ':';
        text_add(&text, ";", "%s", name);
        free(name);
    }
    return text;
}

static bool write_folded(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    const json_t *stacks = record_get(page->stacks, "stacks");
    json_t *weights = json_object();
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        const json_t *stack = json_array_get(stacks, i);
        char *text = folded(record_get(page->stacks, "frames"), record_get(stack, "frames"));
        json_object_set_new(weights, text,
                            value_of_real(fmax(0, value_real(json_object_get(weights, text))) +
                                          record_real(stack, "weight")));
        free(text);
    }
    const char *text;
    json_t *weight;
    json_object_foreach (weights, text, weight) {
        text_write_visible(stream, text, strlen(text));
        fprintf(stream, " %.0f\n", json_number_value(weight));
    }
    json_decref(weights);
    return true;
}

const struct format format_folded = {.name = "folded", .wants_stacks = true, .write = write_folded};
