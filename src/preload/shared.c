#include "preload/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void *shared_attach(const char *path, size_t bytes, uint64_t magic)
{
    struct stat facts;
    errno = 0;
    /* A program that outlives the command may find anything under that name. */
    if (stat(path, &facts) != 0 || (size_t)facts.st_size != bytes)
        return NULL;
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    uint64_t *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (mapped != MAP_FAILED && *mapped == magic)
        return mapped;
    if (mapped != MAP_FAILED)
        munmap(mapped, bytes);
    return NULL;
}
