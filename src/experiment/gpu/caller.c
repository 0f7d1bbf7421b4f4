#include "experiment/gpu/caller.h"

#include "base/clock.h"
#include "blas/operands.h"

#include <stdlib.h>
#include <string.h>

/* One size of the mix, with this caller's own inputs. */
struct problem {
    struct shape shape;
    struct operands inputs;
    char *host_inputs, *device_inputs;
};

struct station {
    struct gpu_scene *scene;
    struct gpu_tally *tally;
    struct error *error;
    void *blas;
    struct problem problems[GPU_MIX_MOST];
    struct parcel *parcels[2];
    char *witness; /* Pinned; receives the outputs of checked calls. */
    size_t stream;
    bool counted;
    int64_t mark_ns;
};

static bool call(const struct station *station, enum cuda_call which, struct cuda_request request)
{
    request.stream = station->scene->device.streams[station->stream];
    request.blas = station->blas;
    return device_call(&station->scene->device, which, &request, station->error);
}

static bool copy(const struct station *station, void *to, const void *from, size_t bytes)
{
    return call(station, CUDA_COPY,
                (struct cuda_request){.memory = to, .source = from, .bytes = bytes});
}

static bool lap(struct station *station, enum gpu_phase phase)
{
    const int64_t now = clock_ns();
    station->tally->phase_ns[phase] += station->counted ? now - station->mark_ns : 0;
    station->mark_ns = now;
    return true;
}

static bool wait_for_stream(struct station *station)
{
    return call(station, CUDA_STREAM_WAIT, (struct cuda_request){0}) && lap(station, GPU_WAIT);
}

static size_t output_bytes(const struct shape *shape)
{
    return (size_t)shape_output_extent(shape);
}

static bool take_parcels(struct station *station, size_t side, size_t bytes)
{
    const struct gpu_scene *scene = station->scene;
    for (size_t i = 0; scene->kinds[side]->take && i < scene->hold; i++) {
        struct parcel *parcel = &station->parcels[side][i];
        if (parcel->data)
            continue;
        *parcel = (struct parcel){.bytes = scene->kinds[side]->is_kept ? output_bytes(&scene->shape)
                                                                       : bytes,
                                  .stream = station->stream};
        if (!scene->kinds[side]->take(&scene->supplies[side], parcel, station->error))
            return false;
    }
    return true;
}

/* Those that may go while the stream is still at work, or once it is `idle` the others. */
static bool give_parcels(struct station *station, bool idle)
{
    struct gpu_scene *scene = station->scene;
    struct fence *fence = NULL;
    bool well = true;
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++) {
        const struct memory_kind *kind = scene->kinds[side];
        for (size_t i = 0; well && !kind->is_kept && kind->needs_idle == idle && i < scene->hold &&
                           station->parcels[side][i].data;
             i++) {
            if (kind->has_bins && fence && !scene->shared_events) {
                fence_release(fence);
                fence = NULL;
            }
            if (kind->has_bins && !fence &&
                !(fence =
                      bins_fence(scene->supplies[side].bins, 0, station->stream, station->error)))
                return false;
            well = kind->give(&scene->supplies[side], &station->parcels[side][i],
                              kind->has_bins ? fence : NULL, station->error);
            station->parcels[side][i].data = NULL;
            station->tally->frees += side == ON_DEVICE;
        }
    }
    if (fence)
        fence_release(fence);
    return well && lap(station, GPU_FREE);
}

static bool multiply(struct station *station, const struct problem *problem)
{
    const struct cuda_request request = {.shape = &problem->shape,
                                         .a = problem->device_inputs,
                                         .b = problem->device_inputs +
                                              ((char *)problem->inputs.b - problem->host_inputs)};
    bool well = call(station, CUDA_SET_STREAM, request);
    for (size_t i = 0; well && i < station->scene->hold; i++) {
        struct cuda_request into = request;
        into.memory = station->parcels[ON_DEVICE][i].data;
        well = call(station, CUDA_GEMM, into);
    }
    return well && lap(station, GPU_GEMM);
}

static bool copy_back(struct station *station, size_t bytes, bool checked)
{
    bool well = true;
    for (size_t i = 0; well && i < station->scene->hold; i++) {
        const void *output = station->parcels[ON_DEVICE][i].data;
        void *destination = station->parcels[ON_HOST][i].data;
        well = (!destination || copy(station, destination, output, bytes)) &&
               (!checked || copy(station, station->witness + i * bytes, output, bytes));
    }
    return well && lap(station, GPU_COPY);
}

static bool check_host(struct station *station, const struct problem *problem)
{
    bool well = !station->parcels[ON_HOST][0].data || wait_for_stream(station);
    for (size_t i = 0; well && i < station->scene->hold && station->parcels[ON_HOST][i].data; i++)
        well = output_check(&problem->shape, &problem->inputs, station->parcels[ON_HOST][i].data, 0,
                            station->error);
    return well;
}

/* A checked call frees before its work has finished, as any other does, so early reuse shows. */
static bool one_call(struct station *station, const struct problem *problem, bool checked)
{
    const size_t bytes = output_bytes(&problem->shape);
    station->mark_ns = clock_ns();
    bool well = take_parcels(station, ON_DEVICE, bytes) && take_parcels(station, ON_HOST, bytes) &&
                lap(station, GPU_ALLOC) && multiply(station, problem) &&
                copy_back(station, bytes, checked) && (!checked || check_host(station, problem)) &&
                give_parcels(station, false) && wait_for_stream(station) &&
                give_parcels(station, true);
    for (size_t i = 0; well && checked && i < station->scene->hold; i++)
        well = output_check(&problem->shape, &problem->inputs, station->witness + i * bytes, 0,
                            station->error);
    return well;
}

static bool set_up(struct station *station, size_t index)
{
    struct gpu_scene *scene = station->scene;
    struct cuda_request request = {0};
    if (!device_call(&scene->device, CUDA_BLAS_CREATE, &request, station->error))
        return false;
    station->blas = request.blas;
    for (size_t i = 0; i < scene->mix; i++) {
        struct problem *problem = &station->problems[i];
        problem->shape = scene->shape;
        problem->shape.n = scene->shape.n >> i ? scene->shape.n >> i : 1;
        request = (struct cuda_request){.bytes = operands_bytes(&problem->shape)};
        problem->host_inputs = heap_isolated(request.bytes);
        problem->inputs =
            operands_make(&problem->shape, problem->host_inputs, index * GPU_MIX_MOST + i);
        if (!device_call(&scene->device, CUDA_MALLOC, &request, station->error))
            return false;
        problem->device_inputs = request.memory;
        if (!copy(station, problem->device_inputs, problem->host_inputs, request.bytes))
            return false;
    }
    station->witness = device_allocate(&scene->device, true,
                                       scene->hold * output_bytes(&scene->shape), station->error);
    return station->witness && wait_for_stream(station);
}

static void tear_down(struct station *station)
{
    struct gpu_scene *scene = station->scene;
    call(station, CUDA_STREAM_WAIT, (struct cuda_request){0});
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++) {
        for (size_t i = 0; i < scene->hold; i++)
            if (station->parcels[side][i].data)
                scene->kinds[side]->give(&scene->supplies[side], &station->parcels[side][i], NULL,
                                         station->error);
        free(station->parcels[side]);
    }
    for (struct problem *problem = station->problems; problem < station->problems + scene->mix;
         problem++) {
        if (problem->device_inputs)
            call(station, CUDA_FREE, (struct cuda_request){.memory = problem->device_inputs});
        operands_free(&problem->inputs);
        free(problem->host_inputs);
    }
    if (station->witness)
        device_release(&scene->device, true, station->witness, 0, station->error);
    if (station->blas)
        call(station, CUDA_BLAS_DESTROY, (struct cuda_request){0});
}

bool gpu_caller_work(void *context, struct caller *caller)
{
    struct gpu_scene *scene = context;
    struct station station = {
        .scene = scene, .tally = &scene->tallies[caller->index], .error = &caller->error};
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++)
        station.parcels[side] = heap_isolated(scene->hold * sizeof(struct parcel));
    bool well = set_up(&station, caller->index);
    size_t turn = 0;
    for (; well && caller_continues(caller); turn++) {
        /* Callers move through the streams, so that blocks have to pass from one to another. */
        station.stream = (caller->index + turn * scene->callers) % scene->device.stream_count;
        station.counted = caller->stage == STAGE_COUNTED;
        station.tally->counted_calls += station.counted;
        device_time_calls(station.counted && scene->times_calls ? station.tally->call_times : NULL);
        well = one_call(&station, &station.problems[turn % scene->mix], !station.counted);
    }
    device_time_calls(NULL);
    station.counted = false;
    well = well && one_call(&station, &station.problems[turn % scene->mix], true);
    struct error later; /* Which must not replace the first. */
    station.error = &later;
    tear_down(&station);
    return well;
}
