#include "lab/gpu/gpu.h"

#include "base/bare/clock.h"
#include "blas/operands.h"

#include <stdlib.h>
#include <string.h>

/* One size of the mix, with this caller's own inputs. */
struct gpu_product {
    struct shape shape;
    struct operands inputs;
    char *host_inputs, *device_inputs;
};

struct gpu_caller {
    struct gpu_scene *scene;
    struct gpu_tally *tally;
    struct error *error;
    void *blas;
    struct gpu_product problems[GPU_MIX_MOST];
    struct gpu_buffer *buffers[2];
    char *checked_copies; /* Pinned; receives the outputs of checked calls. */
    size_t stream, checked_calls;
    bool counted;
    int64_t mark_ns;
};

static bool call(const struct gpu_caller *self, enum cuda_call which, struct cuda_request request)
{
    request.stream = self->scene->device.streams[self->stream];
    request.blas = self->blas;
    return device_call(&self->scene->device, which, &request, self->error);
}

static bool copy(const struct gpu_caller *self, void *to, const void *from, size_t bytes)
{
    return call(self, CUDA_COPY,
                (struct cuda_request){.memory = to, .source = from, .bytes = bytes});
}

static bool lap(struct gpu_caller *self, enum gpu_phase phase)
{
    const int64_t now = clock_ns();
    self->tally->phase_ns[phase] += self->counted ? now - self->mark_ns : 0;
    self->mark_ns = now;
    return true;
}

static bool wait_for_stream(struct gpu_caller *self)
{
    return call(self, CUDA_STREAM_WAIT, (struct cuda_request){0}) && lap(self, GPU_WAIT);
}

static size_t output_bytes(const struct shape *shape)
{
    return (size_t)shape_output_extent(shape);
}

static bool take_buffers(struct gpu_caller *self, size_t side, size_t bytes)
{
    const struct gpu_scene *scene = self->scene;
    for (size_t i = 0; scene->kinds[side]->take && i < scene->hold; i++) {
        struct gpu_buffer *buffer = &self->buffers[side][i];
        if (buffer->data)
            continue;
        *buffer = (struct gpu_buffer){
            .bytes = scene->kinds[side]->is_kept ? output_bytes(&scene->shape) : bytes,
            .stream = self->stream};
        if (!scene->kinds[side]->take(&scene->supplies[side], buffer, self->error))
            return false;
    }
    return true;
}

/* Those that may go while the stream is still at work, or once it is `idle` the others. */
static bool give_buffers(struct gpu_caller *self, bool idle)
{
    struct gpu_scene *scene = self->scene;
    struct fence *fence = NULL;
    bool well = true;
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++) {
        const struct memory_kind *kind = scene->kinds[side];
        for (size_t i = 0; well && !kind->is_kept && kind->needs_idle == idle && i < scene->hold &&
                           self->buffers[side][i].data;
             i++) {
            if (kind->has_bins && fence && !scene->shared_events) {
                fence_release(fence);
                fence = NULL;
            }
            if (kind->has_bins && !fence &&
                !(fence = bins_fence(scene->supplies[side].bins, 0, self->stream, self->error)))
                return false;
            well = kind->give(&scene->supplies[side], &self->buffers[side][i],
                              kind->has_bins ? fence : NULL, self->error);
            self->buffers[side][i].data = NULL;
            self->tally->frees += side == ON_DEVICE;
        }
    }
    if (fence)
        fence_release(fence);
    return well && lap(self, GPU_FREE);
}

static bool multiply(struct gpu_caller *self, const struct gpu_product *problem)
{
    const struct cuda_request request = {.shape = &problem->shape,
                                         .a = problem->device_inputs,
                                         .b = problem->device_inputs +
                                              ((char *)problem->inputs.b - problem->host_inputs)};
    bool well = call(self, CUDA_SET_STREAM, request);
    for (size_t i = 0; well && i < self->scene->hold; i++) {
        struct cuda_request into = request;
        into.memory = self->buffers[ON_DEVICE][i].data;
        well = call(self, CUDA_GEMM, into);
    }
    return well && lap(self, GPU_GEMM);
}

static bool copy_back(struct gpu_caller *self, size_t bytes, bool checked)
{
    bool well = true;
    for (size_t i = 0; well && i < self->scene->hold; i++) {
        const void *output = self->buffers[ON_DEVICE][i].data;
        void *destination = self->buffers[ON_HOST][i].data;
        well = (!destination || copy(self, destination, output, bytes)) &&
               (!checked || copy(self, self->checked_copies + i * bytes, output, bytes));
    }
    return well && lap(self, GPU_COPY);
}

static bool check_host(struct gpu_caller *self, const struct gpu_product *problem)
{
    bool well = !self->buffers[ON_HOST][0].data || wait_for_stream(self);
    for (size_t i = 0; well && i < self->scene->hold && self->buffers[ON_HOST][i].data; i++)
        well = output_check(&problem->shape, &problem->inputs, self->buffers[ON_HOST][i].data, 0,
                            self->error);
    return well;
}

/*
 * A checked call frees before its work has finished, as any other does, so early reuse shows. To
 * check the host's copy it must wait first, so only every other one does that.
 */
static bool one_call(struct gpu_caller *self, const struct gpu_product *problem, bool checked)
{
    const size_t bytes = output_bytes(&problem->shape);
    const bool checks_host = checked && self->checked_calls++ % 2 == 0;
    self->mark_ns = clock_ns();
    bool well = take_buffers(self, ON_DEVICE, bytes) && take_buffers(self, ON_HOST, bytes) &&
                lap(self, GPU_ALLOC) && multiply(self, problem) &&
                copy_back(self, bytes, checked) && (!checks_host || check_host(self, problem)) &&
                give_buffers(self, false) && wait_for_stream(self) && give_buffers(self, true);
    for (size_t i = 0; well && checked && i < self->scene->hold; i++)
        well = output_check(&problem->shape, &problem->inputs, self->checked_copies + i * bytes, 0,
                            self->error);
    return well;
}

static bool set_up(struct gpu_caller *self, size_t index)
{
    struct gpu_scene *scene = self->scene;
    struct cuda_request request = {0};
    if (!device_call(&scene->device, CUDA_BLAS_CREATE, &request, self->error))
        return false;
    self->blas = request.blas;
    for (size_t i = 0; i < scene->mix; i++) {
        struct gpu_product *problem = &self->problems[i];
        problem->shape = scene->shape;
        problem->shape.n = scene->shape.n >> i ? scene->shape.n >> i : 1;
        request = (struct cuda_request){.bytes = operands_bytes(&problem->shape)};
        problem->host_inputs = heap_isolated(request.bytes);
        problem->inputs =
            operands_make(&problem->shape, problem->host_inputs, index * GPU_MIX_MOST + i);
        if (!device_call(&scene->device, CUDA_MALLOC, &request, self->error))
            return false;
        problem->device_inputs = request.memory;
        if (!copy(self, problem->device_inputs, problem->host_inputs, request.bytes))
            return false;
    }
    self->checked_copies = device_allocate(&scene->device, true,
                                           scene->hold * output_bytes(&scene->shape), self->error);
    return self->checked_copies && wait_for_stream(self);
}

static void tear_down(struct gpu_caller *self)
{
    struct gpu_scene *scene = self->scene;
    call(self, CUDA_STREAM_WAIT, (struct cuda_request){0});
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++) {
        for (size_t i = 0; i < scene->hold; i++)
            if (self->buffers[side][i].data)
                scene->kinds[side]->give(&scene->supplies[side], &self->buffers[side][i], NULL,
                                         self->error);
        free(self->buffers[side]);
    }
    for (struct gpu_product *problem = self->problems; problem < self->problems + scene->mix;
         problem++) {
        if (problem->device_inputs)
            call(self, CUDA_FREE, (struct cuda_request){.memory = problem->device_inputs});
        operands_free(&problem->inputs);
        free(problem->host_inputs);
    }
    if (self->checked_copies)
        device_release(&scene->device, true, self->checked_copies, 0, self->error);
    if (self->blas)
        call(self, CUDA_BLAS_DESTROY, (struct cuda_request){0});
}

bool gpu_caller_work(void *context, struct caller *caller)
{
    struct gpu_scene *scene = context;
    struct gpu_caller self = {
        .scene = scene, .tally = &scene->tallies[caller->index], .error = &caller->error};
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++)
        self.buffers[side] = heap_isolated(scene->hold * sizeof(struct gpu_buffer));
    bool well = set_up(&self, caller->index);
    size_t turn = 0;
    for (; well && caller_continues(caller); turn++) {
        /* Callers move through the streams, so that blocks have to pass from one to another. */
        self.stream = (caller->index + turn * scene->callers) % scene->device.stream_count;
        self.counted = caller->stage == STAGE_COUNTED;
        self.tally->counted_calls += self.counted;
        device_time_calls(self.counted && scene->times_calls ? self.tally->call_times : NULL);
        well = one_call(&self, &self.problems[turn % scene->mix], !self.counted);
    }
    device_time_calls(NULL);
    self.counted = false;
    well = well && one_call(&self, &self.problems[turn % scene->mix], true);
    struct error later; /* Which must not replace the first. */
    self.error = &later;
    tear_down(&self);
    return well;
}
