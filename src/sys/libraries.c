#include "sys/libraries.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

static void add_once(json_t *found, const char *name)
{
    if (text_is_utf8(name) && !array_holds(found, name))
        json_array_append_new(found, json_string(name));
}

static void look_in(const char *folder, const char *names, json_t *found)
{
    json_t *list = value_of_spaced(names);
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *path = text_format("%s/%s", folder, array_text(list, i));
        if (*path == '/' && access(path, R_OK) == 0)
            add_once(found, path);
        free(path);
    }
    json_decref(list);
}

void libraries_in_conda(const char *names, json_t *found)
{
    const char *prefix = getenv("CONDA_PREFIX");
    if (!prefix || !*prefix)
        return;
    char *folder = text_format("%s/lib", prefix);
    look_in(folder, names, found);
    free(folder);
}

void libraries_in_own_folders(const char *names, json_t *found)
{
#ifdef __GLIBC__
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size) == 0) {
        Dl_serinfo *folders = heap_bytes(size.dls_size);
        *folders = size;
        const size_t count = dlinfo(self, RTLD_DI_SERINFO, folders) == 0 ? folders->dls_cnt : 0;
        for (const Dl_serpath *at = folders->dls_serpath; at < folders->dls_serpath + count; at++)
            if (!text_starts(at->dls_name, "/lib") && !text_starts(at->dls_name, "/usr/lib"))
                look_in(at->dls_name, names, found);
        free(folders);
    }
    dlclose(self);
#else
    (void)names;
    (void)found;
#endif
}

void libraries_by_loader(const char *names, json_t *found)
{
    json_t *list = value_of_spaced(names);
    for (size_t i = 0; i < json_array_size(list); i++) {
        /* glibc searches even so, and has an error only if there is no such file. */
        dlerror();
        void *loaded = dlopen(array_text(list, i), RTLD_LAZY | RTLD_NOLOAD);
        if (loaded || !dlerror())
            add_once(found, array_text(list, i));
        if (loaded)
            dlclose(loaded);
    }
    json_decref(list);
}
