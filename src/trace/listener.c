#include "trace/listener.h"

#include "base/clock.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "child/sharing.h"
#include "preload/variables.h"

#include <errno.h>
#include <string.h>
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
    struct ledger *ledger =
        sharing_create(LEDGER_VARIABLE, sizeof *ledger, LEDGER_MAGIC, variables, error);
    struct site_ledger *sites =
        ledger ? sharing_create(SITES_VARIABLE, sizeof *sites, SITES_MAGIC, variables, error)
               : NULL;
    if (!sites)
        return false;
    *listener = (struct listener){.ledger = ledger,
                                  .sites = sites,

                                  .complaints = listen_for_complaints(
                                      value_string(json_object_get(variables, LEDGER_VARIABLE)))};
    ledger->measured_bytes = measured_bytes;
    ledger->start_ns = clock_ns();
    return environment_preload_module(variables, SITES_LIBRARY, error) &&
           environment_preload_module(variables, PRELOAD_LIBRARY, error);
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
    const struct unhooked_routine unhooked = ledger->unhooked;
    const unsigned library = unhooked.library;
    const enum unhooked why = unhooked.why;
    if (why == HOOKED)
        return NULL;
    const bool named = library && library <= LEDGER_LIBRARIES;
    return text_format("calls into %.*s may be missing, because %s", LEDGER_PATH_MOST,
                       named ? ledger->libraries[library - 1].path : "a library",
                       unhooked_reason(why));
}
