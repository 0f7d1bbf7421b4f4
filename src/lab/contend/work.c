#include "lab/contend/contend.h"

#include "blas/level2.h"
#include "blas/operands.h"
#include "prefault/prefault.h"

#include <stdlib.h>
#include <string.h>

/* Returns how many it got. */
static inline size_t take_all(struct pool *pool, struct buffer *buffers, size_t count,
                              struct error *error)
{
    size_t held = 0;
    while (held < count && pool->allocator->take(pool, &buffers[held], error))
        held++;
    /* The buffers count as used, so that no compiler can remove an allocation and its free. */
    __asm__ volatile("" : : "r"(buffers) : "memory");
    return held;
}

static inline void give_all(struct pool *pool, struct buffer *buffers, size_t count)
{
    while (count)
        pool->allocator->give(pool, &buffers[--count]);
}

static bool multiply(const struct work_state *place, const struct operands *inputs,
                     const struct buffer *buffers, bool checked, struct error *error)
{
    for (size_t i = 0; i < place->hold; i++) {
        if (place->shape.beta != 0 && !(place->pool->allocator->traits & ALLOCATOR_ZEROED)) {
            const struct region output = shape_output(&place->shape, buffers[i].data);
            prefault_memset.apply(&output, 1);
        }
        blas_call(&place->blas, &place->shape, inputs->a, inputs->b, buffers[i].data);
        if (checked && !output_check(&place->shape, inputs, buffers[i].data, 0, error))
            return false;
    }
    return true;
}

/* `inputs` is NULL for allocating and freeing alone. */
static inline bool cycle_buffers(const struct work_state *place, const struct operands *inputs,
                                 struct caller *caller)
{
    struct pool *pool = place->pool;
    struct buffer *buffers = heap_isolated((place->hold + place->keep) * sizeof *buffers);
    struct buffer *kept = buffers + place->hold;
    for (size_t i = 0; i < place->keep; i++)
        kept[i].long_lived = true;
    const size_t keeping = take_all(pool, kept, place->keep, &caller->error);
    bool well = keeping == place->keep;
    while (well && caller_continues(caller)) {
        const size_t held = take_all(pool, buffers, place->hold, &caller->error);
        well = held == place->hold &&
               (!inputs ||
                multiply(place, inputs, buffers, caller->stage == STAGE_WARMING, &caller->error));
        give_all(pool, buffers, held);
    }
    give_all(pool, kept, keeping);
    free(buffers);
    return well;
}

static bool loop_none(void *work_state, struct caller *caller)
{
    return cycle_buffers(work_state, NULL, caller);
}

/* Each caller has inputs of its own, so a buffer with two owners shows as a wrong result. */
static bool loop_gemm(void *work_state, struct caller *caller)
{
    const struct work_state *place = work_state;
    void *memory = heap_isolated(operands_bytes(&place->shape));
    struct operands inputs = operands_make(&place->shape, memory, caller->index);
    const bool well = cycle_buffers(place, &inputs, caller);
    operands_free(&inputs);
    free(memory);
    return well;
}

static bool loop_level2(const struct work_state *place, enum level2_routine which,
                        struct caller *caller)
{
    struct level2 *problem = heap_isolated(sizeof *problem);
    bool well = level2_prepare(problem, &place->blas, which, caller->index, &caller->error);
    while (well && caller_continues(caller)) {
        level2_call(problem);
        well = caller->stage != STAGE_WARMING || level2_check(problem, &caller->error);
    }
    free(problem);
    return well;
}

static bool loop_dsymv(void *work_state, struct caller *caller)
{
    return loop_level2(work_state, LEVEL2_DSYMV, caller);
}

static bool loop_dtrsv(void *work_state, struct caller *caller)
{
    return loop_level2(work_state, LEVEL2_DTRSV, caller);
}

static const struct work works[] = {
    {.name = "none", .uses_pool = true, .loop = loop_none},
    {.name = "gemm", .uses_pool = true, .uses_blas = true, .loop = loop_gemm},
    {.name = "dsymv", .uses_blas = true, .loop = loop_dsymv},
    {.name = "dtrsv", .uses_blas = true, .loop = loop_dtrsv},
    {0},
};

const char *work_name(size_t index)
{
    return works[index].name;
}

const struct work *work_find(const char *name)
{
    const struct work *work = works;
    while (work->name && strcmp(work->name, name) != 0)
        work++;
    return work->name ? work : NULL;
}
