#include "trace/listener.h"

#include "base/clock.h"
#include "base/text.h"
#include "child/environment.h"
#include "preload/variables.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int listen_for_complaints(const char *path)
{
    const struct sockaddr_un address = ledger_complaint_address(path);
    const int file = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (file < 0 || bind(file, (const struct sockaddr *)&address, sizeof address) == 0)
        return file;
    close(file);
    return -1;
}

bool listener_open(struct listener *listener, uint64_t measured_bytes, json_t *variables,
                   struct error *error)
{
    /* Reached through /proc, so the program inherits no descriptor, and no name is left behind. */
    const int file = memfd_create("gemmfault-ledger", MFD_CLOEXEC);
    char *path = text_format("/proc/%ld/fd/%d", (long)getpid(), file);
    struct ledger *ledger = MAP_FAILED;
    void (*const on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    const bool sized = file >= 0 && ftruncate(file, sizeof *ledger) == 0;
    signal(SIGXFSZ, on_size_limit);
    if (sized && access(path, R_OK | W_OK) == 0)
        ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (ledger != MAP_FAILED) {
        ledger->magic = LEDGER_MAGIC;
        ledger->measured_bytes = measured_bytes;
        ledger->start_ns = clock_ns();
        environment_set(variables, LEDGER_VARIABLE, path);
        *listener = (struct listener){ledger, listen_for_complaints(path)};
    } else if (errno == EFBIG) {
        error_set(error, STATUS_FAILED,
                  "the limit on file size (ulimit -f) is below the %s that are shared with the "
                  "program",
                  text_size(sizeof *ledger).text);
    } else {
        error_set(error, STATUS_FAILED, "cannot share memory with the program through %s: %s",
                  file < 0 ? "a descriptor" : path, strerror(errno));
    }
    free(path);
    return ledger != MAP_FAILED && environment_preload_module(variables, PRELOAD_LIBRARY, error);
}

char *listener_unobserved(const struct listener *listener)
{
    int refusal;
    if (recv(listener->complaints, &refusal, sizeof refusal, 0) == sizeof refusal)
        return text_format("a process could not record its calls (%s)%s", strerror(refusal),
                           refusal == EACCES || refusal == EPERM || refusal == ENOENT
                               ? ", as happens after a change of user or of PID namespace; put "
                                 "gemmfault after the command that makes the change"
                               : "");
    const struct ledger *ledger = listener->ledger;
    const unsigned library = ledger->unhooked >> 8;
    const enum unhooked why = ledger->unhooked & 0xff;
    if (why == HOOKED)
        return NULL;
    const bool named = library && library <= LEDGER_LIBRARIES;
    return text_format("calls into %.*s may be missing, because %s", LEDGER_PATH_MOST,
                       named ? ledger->libraries[library - 1].path : "a library",
                       unhooked_reason(why));
}
