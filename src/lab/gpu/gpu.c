/* The gpu experiment: what it costs to get a cuBLAS output, among concurrent callers. */
#include "lab/gpu/gpu.h"

#include "base/record.h"
#include "engine/table.h"
#include "lab/measure/measure.h"

#include <stdlib.h>

static bool check(const struct trial *trial, double *memory_bytes, struct error *error)
{
    const json_t *axes = trial->axes;
    const struct memory_kind *host = memory_kind_find(host_memories, record_text(axes, "host"));
    if (!host || !memory_kind_find(device_memories, record_text(axes, "alloc")))
        return MISUSE(error, "this gemmfault does not know the case's --alloc or --host");
    char *module = device_module(error);
    if (!module)
        return false;
    free(module);
    /* Only the host's memory can be known here. No address space is counted for CUDA itself. */
    const struct shape shape = shape_of(axes);
    const double outputs = record_real(axes, "hold") * shape_output_extent(&shape) *
                           (host->has_bins ? 5
                            : host->take   ? 2
                                           : 1);
    const struct footprint need = {
        .resident = 0x1p28 + record_real(axes, "callers") *
                                 (outputs + record_real(axes, "mix") * shape_input_bytes(&shape))};
    *memory_bytes = need.resident;
    return footprint_fits(&need, trial, "try fewer --callers or a smaller shape", error);
}

static void open_supplies(struct gpu_scene *scene, const struct trial *trial)
{
    struct pool_request request =
        surroundings_pool_request(trial, (size_t)shape_output_extent(&scene->shape));
    request.locking.timed = true; /* Beside a CUDA call, reading the clock costs nothing. */
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++) {
        scene->supplies[side].device = &scene->device;
        if (scene->kinds[side]->has_bins)
            scene->supplies[side].bins = bins_open(&(struct bins_request){
                .source = device_source(&scene->device, side == ON_HOST),
                .locking = request.locking,
                .one_lock = scene->kinds[ON_DEVICE]->one_lock,
                .host_writes = side == ON_HOST,
                .devices = 1,
                .streams = scene->device.stream_count,
                .cached_bytes_most = request.cached_bytes_most,
            });
    }
}

static void report_calls(const struct gpu_scene *scene, json_t *sample)
{
    static const char *const names[GPU_PHASES] = {"alloc_us", "gemm_us", "copy_us", "free_us",
                                                  "wait_us"};
    struct gpu_tally all = {0};
    for (const struct gpu_tally *tally = scene->tallies; tally < scene->tallies + scene->callers;
         tally++) {
        all.counted_calls += tally->counted_calls;
        all.frees += tally->frees;
        for (size_t phase = 0; phase < GPU_PHASES; phase++)
            all.phase_ns[phase] += tally->phase_ns[phase];
        for (size_t which = 0; which < CUDA_CALLS; which++)
            moments_merge(&all.call_times[which], &tally->call_times[which]);
    }
    for (size_t phase = 0; phase < GPU_PHASES; phase++)
        record_set_real(sample, names[phase],
                        (double)all.phase_ns[phase] / 1e3 / (double)all.counted_calls);
    record_set_count(sample, "frees", all.frees);
    record_give(sample, "verified", json_true());
    if (scene->times_calls)
        record_give(sample, "api_stats", device_call_table(&scene->device, all.call_times));
}

static bool report_memory(struct gpu_scene *scene, bool async, json_t *sample, struct error *error)
{
    uint64_t events = 0;
    for (size_t side = ON_DEVICE; side <= ON_HOST; side++)
        events +=
            scene->supplies[side].bins ? bins_count(scene->supplies[side].bins).events_recorded : 0;
    record_set_count(sample, "events_recorded", events);
    if (scene->supplies[ON_HOST].bins)
        record_set_count(sample, "host_real_allocs",
                         bins_count(scene->supplies[ON_HOST].bins).real_allocs);
    /* The runtime's pool tells its size, but not how often it grew. */
    struct cuda_request pool = {.bytes = scene->device.peak_bytes};
    if (!async)
        record_set_count(sample, "real_allocs", scene->device.allocations);
    else if (!device_call(&scene->device, CUDA_POOL_PEAK, &pool, error))
        return false;
    record_set_real(sample, "peak_device_mib", (double)pool.bytes / 0x1p20);
    return true;
}

static bool measure(struct gpu_scene *scene, const struct trial *trial, json_t *sample,
                    struct error *error)
{
    const bool async = record_is(trial->axes, "alloc", "async");
    if (async && !device_call(&scene->device, CUDA_POOL_KEEP, &(struct cuda_request){0}, error))
        return UNSUPPORTED(error, "--alloc async: %s", error->message);
    open_supplies(scene, trial);
    const struct callers callers = {
        .count = scene->callers,
        .warm_up_calls = scene->mix * (scene->device.stream_count / scene->callers + 2),
        .seconds = trial->settings.seconds,
        .lock_timed = scene->supplies[ON_DEVICE].bins || scene->supplies[ON_HOST].bins,
        .work = gpu_caller_work,
        .context = scene,
    };
    const bool measured =
        callers_run(&callers, sample, error) && report_memory(scene, async, sample, error);
    if (measured)
        report_calls(scene, sample);
    /* The host's blocks may hold fences from the device's pool, so they go first. */
    bins_close(scene->supplies[ON_HOST].bins);
    bins_close(scene->supplies[ON_DEVICE].bins);
    return measured;
}

static bool run(const struct trial *trial, json_t *sample, struct error *error)
{
    const json_t *axes = trial->axes;
    struct gpu_scene scene = {
        .kinds = {memory_kind_find(device_memories, record_text(axes, "alloc")),
                  memory_kind_find(host_memories, record_text(axes, "host"))},
        .shape = shape_of(axes),
        .mix = record_count(axes, "mix"),
        .hold = record_count(axes, "hold"),
        .callers = record_count(axes, "callers"),
        .shared_events = record_is(axes, "events", "shared"),
        .times_calls = trial->settings.api_stats,
        .tallies = heap_isolated(record_count(axes, "callers") * sizeof(struct gpu_tally)),
    };
    const bool measured =
        surroundings_apply(axes, sample, error) &&
        device_open(&scene.device, record_count(axes, "streams"), sample, error) &&
        measure(&scene, trial, sample, error);
    device_close(&scene.device);
    free(scene.tallies);
    return measured;
}

static void review(json_t *row, json_t *result)
{
    surroundings_review_threads(row, record_real(row, "callers"), result);
}

static void summarise(const json_t *rows, json_t *facts)
{
    const json_t *row = rows_first_with(rows, "device");
    if (row && !rows_vary(rows, "device"))
        record_set_text(facts, "device", record_text(row, "device"));
}

static const char *device_memory_name(size_t index)
{
    return device_memories[index].name;
}

static const char *host_memory_name(size_t index)
{
    return host_memories[index].name;
}

static const struct option_spec alloc = {.name = "alloc",
                                         .value_name = "ALLOCATOR",
                                         .kind = OPTION_WORD,
                                         .word_at = device_memory_name,
                                         .fallback = "bins",
                                         .help = "where an output comes from"};
static const struct option_spec host = {.name = "host",
                                        .value_name = "MEMORY",
                                        .kind = OPTION_WORD,
                                        .word_at = host_memory_name,
                                        .fallback = "none",
                                        .help = "where it is copied back to"};
static const struct option_spec streams = {.name = "streams",
                                           .kind = OPTION_INTEGER,
                                           .least = 1,
                                           .most = 1024,
                                           .fallback = "1",
                                           .help = "streams that the callers take turns on"};
static const struct option_spec events = {.name = "events",
                                          .value_name = "SHARING",
                                          .kind = OPTION_WORD,
                                          .words = "own shared",
                                          .fallback = "own",
                                          .help =
                                              "an event for each block, or one for all of a call"};
static const struct option_spec mix = {.name = "mix",
                                       .kind = OPTION_INTEGER,
                                       .least = 1,
                                       .most = GPU_MIX_MOST,
                                       .fallback = "1",
                                       .help =
                                           "sizes in turn, each with half the rows of the last"};

static const struct option_spec *const axes[] = {
    &alloc,     &host,        &axis_callers, &streams,   &events,   &axis_hold, &mix,
    &axis_lock, &axis_spins,  &axis_cache,   &axis_n,    &axis_m,   &axis_k,    &axis_size,
    &axis_type, &axis_layout, &axis_trans,   &axis_cpus, &axis_env, NULL,
};

static const struct metric metrics[] = {
    CALLER_METRICS,
    {"alloc_us", METRIC_NUMBER},
    {"gemm_us", METRIC_NUMBER},
    {"copy_us", METRIC_NUMBER},
    {"free_us", METRIC_NUMBER},
    {"wait_us", METRIC_NUMBER},
    {"real_allocs", METRIC_NUMBER},
    {"frees", METRIC_NUMBER},
    {"host_real_allocs", METRIC_NUMBER},
    {"events_recorded", METRIC_NUMBER},
    {"peak_device_mib", METRIC_NUMBER},
    {"verified", METRIC_FLAG},
    {"device", METRIC_FACT},
    {"api_stats", METRIC_FACT},
    {NULL, METRIC_NUMBER},
};

const struct experiment experiment_gpu = {
    .name = "gpu",
    .axes = axes,
    .metrics = metrics,
    .main_label = "calls a second, over all callers",
    .higher_is_better = true,
    .shown = "alloc_us gemm_us copy_us free_us wait_us real_allocs frees lock_wait_share "
             "peak_device_mib",
    .check = check,
    .prepare_environment = surroundings_prepare_environment,
    .run = run,
    .review = review,
    .summarise = summarise,
};
