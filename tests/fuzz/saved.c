/* Reads a saved file, and lays it out in every format, as report does. */
#include "render.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int file;
    file = file ? file : memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    struct plan *plan = NULL;
    struct profile *profile = NULL;
    if (saved_file_read(path, &plan, &profile, &(struct error){0}) && profile) {
        render_profile(profile, WHOLE_RUN);
        render_profile(profile, (struct period){0.05, 0.2, NULL});
        if (profile->runs[0]->region_count)
            render_profile(profile, (struct period){0, INFINITY, profile->runs[0]->regions->name});
        render_growth(profile);
    }
    if (plan)
        render_plan(plan);
    plan_free(plan);
    profile_free(profile);
    return 0;
}
