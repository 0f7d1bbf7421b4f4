/* Reads a saved file, and lays it out in every format, as report does. */
#include "engine/saved.h"
#include "render.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *stream = fmemopen(NULL, size + 1, "w+");
    if (!stream)
        return 0;
    fwrite(data, 1, size, stream);
    rewind(stream);
    struct plan *plan = saved_read_stream(stream, "input", experiments, &(struct error){0});
    fclose(stream);
    if (plan)
        render(plan);
    plan_free(plan);
    return 0;
}
