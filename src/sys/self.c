#include "sys/self.h"

#include "base/heap.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

const char *self_path(void)
{
    static char path[PATH_MAX];
    /* The name given to exec serves where /proc is not mounted. */
    const char *started = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    return *path || realpath("/proc/self/exe", path) || realpath(started, path) ? path : started;
}

/* From where the program was installed to where its libraries were, as "../lib64/gemmfault". */
static char *way_to_modules(void)
{
    static const char from[] = PROGRAM_DIR "/";
    static const char to[] = MODULE_DIR "/";
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    char *way = text_copy("");
    for (const char *at = from + shared; (at = strchr(at, '/')); at++)
        text_add(&way, "", "../");
    text_add(&way, "", "%s", to + shared);
    return way;
}

char *self_module(const char *name, struct error *error)
{
    const char *self = self_path();
    const char *slash = strrchr(self, '/');
    const int folder = slash ? (int)(slash - self) : 0;
    char *way = way_to_modules();
    char *candidates[] = {
        text_format("%.*s/%s", folder, self, name),
        text_format("%.*s/%s%s", folder, self, way, name),
        text_format("%.*s/../lib/gemmfault/%s", folder, self, name),
        text_format("%s/%s", MODULE_DIR, name),
    };
    free(way);
    char *found = NULL;
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        found = found ? found : realpath(candidates[i], NULL);
        free(candidates[i]);
    }
    if (!found)
        error_set(error, STATUS_UNSUPPORTED, "%s is neither beside the program nor in %s", name,
                  MODULE_DIR);
    return found;
}
