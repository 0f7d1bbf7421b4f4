#include "child/sharing.h"

#include "base/text.h"
#include "child/environment.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *sharing_create(const char *variable, size_t bytes, uint64_t magic, json_t *variables,
                     struct error *error)
{
    /* Reached through /proc, so the program inherits no descriptor, and no name is left behind. */
    const int file = memfd_create(variable, MFD_CLOEXEC);
    char *path = text_format("/proc/%ld/fd/%d", (long)getpid(), file);
    uint64_t *memory = MAP_FAILED;
    void (*const on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    const bool sized = file >= 0 && ftruncate(file, (off_t)bytes) == 0;
    signal(SIGXFSZ, on_size_limit);
    if (sized && access(path, R_OK | W_OK) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED) {
        *memory = magic;
        environment_set(variables, variable, path);
    } else if (errno == EFBIG) {
        error_set(
            error, STATUS_FAILED,
            "the limit on file size (ulimit -f) is below the %s that are shared with the program",
            text_size((double)bytes).text);
    } else {
        error_set(error, STATUS_FAILED, "cannot share memory with the program through %s: %s",
                  file < 0 ? "a descriptor" : path, strerror(errno));
    }
    free(path);
    return memory == MAP_FAILED ? NULL : memory;
}
