#include "program/trace/tracing.h"

#include <string.h>

const struct built_in_allocator built_in_allocators[] = {
    {"torch", "PyTorch", "libc10", false, NULL},
    {"cpython", "CPython", "python3", true, "PYTHONMALLOC=malloc gemmfault fix --"},
    {"arrow", "Arrow", "libarrow.", true, "ARROW_DEFAULT_MEMORY_POOL=system gemmfault fix --"},
    {"polars", "Polars", "polars", true, "_RJEM_MALLOC_CONF=" JEMALLOC_KEEP_HUGE},
    {"duckdb", "DuckDB", "duckdb", true, "DUCKDB_JE_MALLOC_CONF=" JEMALLOC_KEEP_HUGE},
    {0}};

double allocator_seconds(const struct built_in_allocator *allocator, const struct run_cost *cost)
{
    double seconds = 0;
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count;
         stack++) {
        const struct call_stack *frames = stack->sample->stack;
        const char *file = frames->depth ? strrchr(frames->frames[0]->object, '/') : NULL;
        if (!stack->is_startup && stack_is(stack, "mmap") == allocator->maps && file &&
            strstr(file, allocator->file))
            seconds += stack->seconds;
    }
    return seconds;
}
