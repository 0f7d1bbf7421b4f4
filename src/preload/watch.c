#include "preload/watch.h"

#include "preload/fix.h"
#include "preload/trace.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>

double watch_min_bytes = INFINITY;

static bool tracing;
static double fix_min_bytes = INFINITY;

/*
 * Netlib's and BLIS's CBLAS routines call the Fortran ones, through this library again. A mark on
 * the stack, unlike a flag, does not silence the thread for good after a longjmp out of a call.
 */
static _Thread_local uintptr_t outer_call __attribute__((tls_model("initial-exec")));

static void read_environment(void)
{
    const int saved_errno = errno;
    tracing = trace_start();
    fix_min_bytes = fix_start(tracing);
    watch_min_bytes = tracing ? 0 : fix_min_bytes;
    errno = saved_errno;
}

/* Also called on the way to a first call, which another library's constructor may make. */
__attribute__((constructor)) void watch_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
}

uint8_t watch_note_library(const char *path)
{
    return tracing ? trace_note_library(path) : 0;
}

bool watch_begin(struct watch *watch, const struct hook *hook, const struct route *route,
                 const struct arguments *given)
{
    const uintptr_t mark = (uintptr_t)__builtin_frame_address(0);
    if (mark < outer_call || !call_understand(hook, route, given, &watch->call))
        return false;
    const struct call *call = &watch->call;
    const double bytes = (double)call->output.lines * (double)call->output.line_bytes;
    watch->entry = tracing ? trace_count(call, bytes) : NULL;
    if (watch->entry || (call->writes && bytes >= fix_min_bytes)) {
        const int saved_errno = errno;
        int cancelling;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
        if (watch->entry)
            trace_begin(watch);
        if (call->writes && bytes >= fix_min_bytes)
            fix_prepare(call, route);
        pthread_setcancelstate(cancelling, NULL);
        errno = saved_errno;
    }
    outer_call = mark;
    return true;
}

void watch_end(struct watch *watch, const struct route *route)
{
    outer_call = 0;
    if (!watch->entry)
        return;
    const int saved_errno = errno;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    trace_end(watch, route);
    pthread_setcancelstate(cancelling, NULL);
    errno = saved_errno;
}
