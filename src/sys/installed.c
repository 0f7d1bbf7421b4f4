#include "sys/installed.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void look_in(const char *folder, const char *names, json_t *found)
{
    json_t *list = value_of_spaced(names);
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *path = text_format("%s/%s", folder, array_text(list, i));
        if (*path == '/' && access(path, R_OK) == 0)
            array_add_once(found, path);
        free(path);
    }
    json_decref(list);
}

/*
 * Each of these three takes space-separated file names, and adds those that it finds to an array,
 * once each and in that order. This one adds their paths in the active conda environment.
 */
static void libraries_in_conda(const char *names, json_t *found)
{
    const char *prefix = getenv("CONDA_PREFIX");
    if (!prefix || !*prefix)
        return;
    char *folder = text_format("%s/lib", prefix);
    look_in(folder, names, found);
    free(folder);
}

/* Their paths in LD_LIBRARY_PATH and in this program's own run path, a folder at a time. */
static void libraries_in_own_folders(const char *names, json_t *found)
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

/* The names that the loader would find, wherever that is. */
static void libraries_by_loader(const char *names, json_t *found)
{
    json_t *list = value_of_spaced(names);
    for (size_t i = 0; i < json_array_size(list); i++) {
        /* glibc searches even so, and has an error only if there is no such file. */
        dlerror();
        void *loaded = dlopen(array_text(list, i), RTLD_LAZY | RTLD_NOLOAD);
        if (loaded || !dlerror())
            array_add_once(found, array_text(list, i));
        if (loaded)
            dlclose(loaded);
    }
    json_decref(list);
}

/* On Red Hat's family the usual name is the serial build, and the threaded ones have a letter more.
 */
#define OPENBLAS_NAMES "libopenblasp.so.0 libopenblaso.so.0 " BLAS_USUAL
#define OTHER_NAMES "libflexiblas.so.3 libmkl_rt.so.3 libmkl_rt.so.2 libblis.so.4"
/* In conda, this is a link to whichever library NumPy uses there. */
#define GENERIC_NAME "libblas.so.3"

json_t *installed_blas(void)
{
    json_t *found = json_array();
    libraries_in_conda(GENERIC_NAME " " OPENBLAS_NAMES " " OTHER_NAMES, found);
    /* One that a module put on the path goes before the system's, whatever either is called. */
    json_t *paths = json_array();
    libraries_in_own_folders(OPENBLAS_NAMES, paths);
    for (size_t i = 0; i < json_array_size(paths); i++)
        libraries_by_loader(strrchr(array_text(paths, i), '/') + 1, found);
    json_decref(paths);
    libraries_by_loader(OPENBLAS_NAMES " " OTHER_NAMES " " GENERIC_NAME, found);
    return found;
}

/* Debian and SUSE keep each build in a folder of its own beside libc, which is named for it. */
static void builds_in_folders(json_t *builds)
{
    static const char *const patterns[] = {"openblas*-*/libopenblas*.so.0", "blis*-*/libblis*.so.4",
                                           "blas/libblas.so.3", "atlas/libblas.so.3"};
    Dl_info libc;
    char *folder = dladdr(stdin, &libc) ? realpath(libc.dli_fname, NULL) : NULL;
    for (size_t i = 0; folder && i < LENGTH(patterns); i++) {
        const int length = (int)(strrchr(folder, '/') - folder);
        char *pattern = text_format("%.*s/%s", length, folder, patterns[i]);
        glob_t found = {0};
        glob(pattern, 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            const char *own = found.gl_pathv[j] + length + 1;
            char *name = text_starts(own, "blas/")
                             ? text_copy("netlib")
                             : text_format("%.*s", (int)strcspn(own, "/"), own);
            json_object_set_new(builds, name, json_string(found.gl_pathv[j]));
            free(name);
        }
        globfree(&found);
        free(pattern);
    }
    free(folder);
}

json_t *installed_blas_builds(void)
{
    static const struct {
        const char *name, *files;
    } by_loader[] = {{"openblas-pthread", "libopenblasp.so.0"},
                     {"openblas-openmp", "libopenblaso.so.0"},
                     {"blis-pthread", "libblisp.so.4"},
                     {"blis-openmp", "libbliso.so.4"},
                     {"openblas", BLAS_USUAL},
                     {"blis", "libblis.so.4"},
                     {"mkl", "libmkl_rt.so.3 libmkl_rt.so.2"},
                     {"flexiblas", "libflexiblas.so.3"}};
    json_t *builds = json_object();
    json_t *found = json_array();
    libraries_in_conda(GENERIC_NAME " " OPENBLAS_NAMES " " OTHER_NAMES, found);
    json_object_set(builds, "conda", json_array_get(found, 0));
    builds_in_folders(builds);
    for (size_t i = 0; i < LENGTH(by_loader); i++) {
        json_array_clear(found);
        libraries_by_loader(by_loader[i].files, found);
        json_object_set(builds, by_loader[i].name, json_array_get(found, 0));
    }
    json_decref(found);
    return builds;
}

char *installed_blas_file(const char *name)
{
    json_t *builds = strpbrk(name, "./") ? NULL : installed_blas_builds();
    char *lower = text_lower(text_copy(name));
    const json_t *file = json_object_get(builds, lower);
    char *path = text_copy(file ? json_string_value(file) : name);
    free(lower);
    json_decref(builds);
    return path;
}

/* Takes over `found`. */
static const char *keep_first(char kept[static PATH_MAX], json_t *found, const char *usual)
{
    snprintf(kept, PATH_MAX, "%s", json_array_size(found) ? array_text(found, 0) : usual);
    json_decref(found);
    return kept;
}

const char *installed_default_blas(void)
{
    static char kept[PATH_MAX];
    return *kept ? kept : keep_first(kept, installed_blas(), BLAS_USUAL);
}

static const struct malloc_library {
    const char *name, *usual, *files;
} mallocs[] = {
    {"jemalloc", "libjemalloc.so.2", "libjemalloc.so.2 libjemalloc.so.1"},
    {"mimalloc", "libmimalloc.so.2", "libmimalloc.so.3 libmimalloc.so.2 libmimalloc.so.1"},
    {"tcmalloc", "libtcmalloc_minimal.so.4", "libtcmalloc_minimal.so.4 libtcmalloc.so.4"},
};

const char *installed_malloc_name(size_t index)
{
    return index < LENGTH(mallocs) ? mallocs[index].name : NULL;
}

static const struct malloc_library *malloc_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(mallocs); i++)
        if (strcmp(name, mallocs[i].name) == 0)
            return &mallocs[i];
    return NULL;
}

json_t *installed_malloc(const char *name)
{
    const struct malloc_library *library = malloc_named(name);
    if (!library)
        return NULL;
    /* By path, since a user's program does not search where this one does. */
    json_t *found = json_array();
    libraries_in_conda(library->files, found);
    libraries_in_own_folders(library->files, found);
    /* The loader splits LD_PRELOAD at both. */
    for (size_t i = json_array_size(found); i-- > 0;)
        if (strpbrk(array_text(found, i), " :"))
            json_array_remove(found, i);
    libraries_by_loader(library->files, found);
    return found;
}

const char *installed_malloc_file(const char *name)
{
    static char kept[LENGTH(mallocs)][PATH_MAX];
    const struct malloc_library *library = malloc_named(name);
    if (!library)
        return NULL;
    char *own = kept[library - mallocs];
    return *own ? own : keep_first(own, installed_malloc(name), library->usual);
}
