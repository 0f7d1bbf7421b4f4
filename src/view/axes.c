#include "view/axes.h"

#include "engine/table.h"

#include <string.h>

json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows)
{
    json_t *names = json_array();
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++)
        if (rows_vary(rows, (*axis)->name))
            json_array_append_new(names, json_string((*axis)->name));
    return names;
}

const char *view_column_of(const struct experiment *experiment, const char *name)
{
    for (const struct option_spec *const *axis = experiment->axes; *axis; axis++) {
        const struct option_spec *shorthand = experiment_shorthand(experiment, (*axis)->name);
        if (shorthand && strcmp(shorthand->name, name) == 0)
            return (*axis)->name;
    }
    return name;
}
