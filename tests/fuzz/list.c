/* The first byte picks an axis, and the rest is its list. */
#include "base/text.h"
#include "lab/gemm/gemm.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t count = 1;
    while (experiment_gemm.axes[count])
        count++;
    if (!size)
        return 0;
    char *text = text_format("%.*s", (int)size - 1, (const char *)data + 1);
    json_t *values = json_array();
    struct error error = {0};
    if (!option_list(experiment_gemm.axes[data[0] % count], text, values, &error) &&
        error.status != STATUS_USAGE)
        abort();
    json_decref(values);
    free(text);
    return 0;
}
