#include "inside/hooks/watch.h"

#include "inside/runtime/runtime.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "inside/shared/variables.h"
#include "prefault/prefault.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

static bool tracing;
static double fix_min_bytes = INFINITY;

/*
 * Netlib's and BLIS's CBLAS routines call the Fortran ones, through this library again. A mark on
 * the stack, unlike a flag, does not silence the thread for good after a longjmp out of a call.
 */
static THREAD_LOCAL uintptr_t outer_call;

/* Of the commands that are listening: trace and fix. Either may be NULL. */
static struct program_counts *listeners[2];

#define COUNT(field, change)                                                                       \
    for (size_t i = 0; i < 2; i++)                                                                 \
        if (listeners[i])                                                                          \
    listeners[i]->field += (uint64_t)(change)

void before_program(void)
{
    COUNT(started, 1);
}

void after_failed_program(void)
{
    COUNT(started, -1);
}

void before_filter(void)
{
    COUNT(filtered, 1);
}

void before_syscall(long number, const long *arguments)
{
    (void)number;
    (void)arguments;
}

bool watch_start(void)
{
    notice_start();
    prefault_note_cpus();
    tally_attach();
    listeners[0] = trace_start();
    listeners[1] = tally ? &tally->program_counts : NULL;
    COUNT(loaded, 1);
    tracing = listeners[0] != NULL;
    fix_min_bytes = fix_start(tracing);
    return tracing || isfinite(fix_min_bytes);
}

int64_t watch_least_elements(const struct symbol *symbol, bool has_ddot)
{
    const double elements = fix_min_bytes / (double)call_element_bytes(symbol->type);
    const bool prepared = has_ddot && !routine_takes(symbol->routine, ARGUMENT_count);
    return tracing ? 0 : prepared && elements < 0x1p62 ? (int64_t)elements : INT64_MAX;
}

uint8_t watch_note_library(const char *path)
{
    return tracing ? trace_note_library(path) : 0;
}

void watch_note_unhooked(const char *path, const char *symbol, enum unhooked why)
{
    if (tracing)
        trace_note_unhooked(path, why);
    fix_note_unhooked(path, symbol, why);
}

/* See https://github.com/OpenMathLib/OpenBLAS/issues/4005. */
static bool has_other_arguments(const struct binding *binding)
{
    const char *text = binding->symbol->routine == ROUTINE_gemmt && binding->configuration
                           ? ((const char *(*)(void))binding->configuration)()
                           : "";
    return strstr(text, " 0.3.21.dev") || strstr(text, " 0.3.22") || strstr(text, " 0.3.23");
}

/* Not before the first call: a library cannot be called until its constructors have run. */
static void establish_width(struct binding *binding)
{
    const int saved_errno = errno;
    binding->integer_bits = has_other_arguments(binding)
                                ? 0
                                : ddot_integer_bits(binding->ddot, binding->symbol->fortran);
    errno = saved_errno;
}

bool watch_begin(struct watch *watch, struct binding *binding, register_word order,
                 const register_word *arguments)
{
    const uintptr_t mark = (uintptr_t)__builtin_frame_address(0);
    if (mark < outer_call || !filters_are_harmless())
        return false;
    if (binding->integer_bits == WIDTH_NOT_YET_ASKED)
        establish_width(binding);
    if (!call_understand(binding, order, arguments, &watch->call))
        return false;
    const struct call *call = &watch->call;
    const double bytes = (double)call->output.lines * (double)call->output.line_bytes;
    watch->entry = tracing ? trace_count(call, bytes * (double)call->shape.batch) : NULL;
    const bool prepared = call->writes && bytes >= fix_min_bytes &&
                          !routine_takes(call->shape.routine, ARGUMENT_count);
    if (watch->entry || prepared) {
        const int saved_errno = errno;
        int cancelling;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
        if (watch->entry)
            trace_begin(watch);
        if (prepared)
            fix_prepare(call, binding);
        pthread_setcancelstate(cancelling, NULL);
        errno = saved_errno;
    }
    outer_call = mark;
    return true;
}

void watch_end(struct watch *watch, const struct binding *binding)
{
    outer_call = 0;
    if (!watch->entry || !filters_are_harmless())
        return;
    const int saved_errno = errno;
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    trace_end(watch, binding);
    pthread_setcancelstate(cancelling, NULL);
    errno = saved_errno;
}
