/* A line for each stack with its weight, as flame graph tools read them. */
#include "output/format.h"

#include "base/text.h"

#include <string.h>

static bool write_folded(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    const char *stack;
    json_t *weight;
    json_object_foreach (page->stacks, stack, weight) {
        text_write_visible(stream, stack, strlen(stack));
        fprintf(stream, " %.0f\n", json_number_value(weight));
    }
    return true;
}

const struct format format_folded = {.name = "folded", .wants_stacks = true, .write = write_folded};
