#include "program/trace/tracing.h"

#include <string.h>

const struct built_in_allocator built_in_allocators[] = {
    {"torch", "PyTorch", "libc10", false, NULL},
    {"cpython", "CPython", "python3", true, "PYTHONMALLOC=malloc gemmfault fix --"},
    {"arrow", "Arrow", "libarrow.", true, "ARROW_DEFAULT_MEMORY_POOL=system gemmfault fix --"},
    {"polars", "Polars", "polars", true, "_RJEM_MALLOC_CONF=" JEMALLOC_KEEP_HUGE},
    {"duckdb", "DuckDB", "duckdb", true, "DUCKDB_JE_MALLOC_CONF=" JEMALLOC_KEEP_HUGE},
    {0}};

/* Where Python's lines are read they replace its native frames. Its arenas are of 1 MiB at most. */
static bool is_of(const struct built_in_allocator *allocator, const struct stack_sample *sample)
{
    if (!sample->stack->depth)
        return false;
    const struct frame *frame = sample->stack->frames[0];
    const char *file = strrchr(frame->object, '/');
    return file ? strstr(file, allocator->file) != NULL
                : strcmp(allocator->name, "cpython") == 0 && frame->line > 0 &&
                      !text_among(frame->language, "r julia") && sample->bytes_max <= 0x1p20;
}

double allocator_seconds(const struct built_in_allocator *allocator, const struct run_cost *cost)
{
    double seconds = 0;
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count; stack++)
        if (!stack->is_startup && stack_is(stack, "mmap") == allocator->maps &&
            is_of(allocator, stack->sample))
            seconds += stack->seconds;
    return seconds;
}
