#include "lab/compare/comparison.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "sys/machine.h"

#include <stdlib.h>

/* Every value that a fact has in a plan, in one text. */
static json_t *all_values(const struct plan *plan, const char *fact)
{
    json_t *seen = json_object();
    char *text = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        char *value = value_text(json_object_get(plan->cases[i].facts, fact));
        if (*value && !json_object_get(seen, value))
            text_add(&text, ", ", "%s", value);
        json_object_set_new(seen, value, json_null());
        free(value);
    }
    json_t *values = value_of_text(text);
    free(text);
    json_decref(seen);
    return values;
}

static json_t *plan_differences(const struct plan *first, const struct plan *second)
{
    static const char *const facts[] = {"blas_name",      "blas_version", "blas_kernel",
                                        "blas_threading", "blas_path",    "threads_used",
                                        "malloc_path"};
    static const char *const settings[] = {"reps", "memory"};
    static const char *const origins[] = {"tool_version", "program"};
    json_t *found = machine_differences(plan_machine(first), plan_machine(second));
    for (size_t i = 0; i < LENGTH(facts); i++) {
        json_t *ours = all_values(first, facts[i]);
        json_t *theirs = all_values(second, facts[i]);
        difference_note(found, facts[i], ours, theirs);
        json_decref(ours);
        json_decref(theirs);
    }
    for (size_t i = 0; i < LENGTH(settings); i++)
        difference_note(found, settings[i], json_object_get(first->recorded, settings[i]),
                        json_object_get(second->recorded, settings[i]));
    for (size_t i = 0; i < LENGTH(origins); i++)
        difference_note(found, origins[i], json_object_get(first->header, origins[i]),
                        json_object_get(second->header, origins[i]));
    return found;
}

void differences_add(struct differences *differences, const struct plan *first,
                     const struct plan *second, size_t side)
{
    json_t *found = plan_differences(first, second);
    const char *key;
    json_t *values;
    json_object_foreach (found, key, values) {
        differences->items =
            heap_grow(differences->items, differences->count, sizeof *differences->items);
        differences->items[differences->count++] =
            (struct difference){.side = side,
                                .key = text_copy(key),
                                .before = json_incref(json_array_get(values, 0)),
                                .after = json_incref(json_array_get(values, 1))};
    }
    json_decref(found);
}

void differences_free(struct differences *differences)
{
    for (size_t i = 0; i < differences->count; i++) {
        free(differences->items[i].key);
        json_decref(differences->items[i].before);
        json_decref(differences->items[i].after);
    }
    free(differences->items);
}
