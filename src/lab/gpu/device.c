#include "lab/gpu/device.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "sys/self.h"

#include <dlfcn.h>
#include <stdlib.h>

static _Thread_local struct moments *timings;

char *device_module(struct error *error)
{
    char *path = self_module(CUDA_MODULE, error);
    if (!path)
        error_set(error, STATUS_UNSUPPORTED,
                  "no CUDA toolkit was found when gemmfault was built: %s", error->message);
    return path;
}

bool device_open(struct device *device, size_t streams, json_t *sample, struct error *error)
{
    char *path = device_module(error);
    if (!path)
        return false;
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    if (!module || !(device->entries = dlsym(module, CUDA_DRIVER_SYMBOL)))
        return UNSUPPORTED(error, "cannot load the CUDA module: %s", dlerror());
    char name[320];
    if (!device_call(device, CUDA_DESCRIBE,
                     &(struct cuda_request){.name = name, .bytes = sizeof name}, error))
        return UNSUPPORTED(error, "there is no usable CUDA device (%s)", error->message);
    record_set_text(sample, "device", name);
    device->streams = heap_array(streams, sizeof *device->streams);
    for (struct cuda_request request = {0}; device->stream_count < streams;
         device->streams[device->stream_count++] = request.stream)
        if (!device_call(device, CUDA_STREAM_CREATE, &request, error))
            return false;
    return true;
}

void device_close(struct device *device)
{
    struct error unused;
    while (device->stream_count)
        device_call(device, CUDA_STREAM_DESTROY,
                    &(struct cuda_request){.stream = device->streams[--device->stream_count]},
                    &unused);
    /* A leak checker looks only when the context ends. */
    if (device->streams)
        device_call(device, CUDA_RESET, &(struct cuda_request){0}, &unused);
    free(device->streams);
}

bool device_call(const struct device *device, enum cuda_call which, struct cuda_request *request,
                 struct error *error)
{
    const int64_t start = timings ? clock_ns() : 0;
    const char *failure = device->entries[which].call(request);
    if (timings)
        moments_add(&timings[which], seconds_since(start) * 1e6);
    return !failure || FAIL(error, "%s: %s", device->entries[which].name, failure);
}

void device_time_calls(struct moments *microseconds)
{
    timings = microseconds;
}

struct timed_call {
    const char *name;
    const struct moments *times;
};

static double total_microseconds(const void *call)
{
    const struct moments *times = ((const struct timed_call *)call)->times;
    return times->mean * times->count;
}

json_t *device_call_table(const struct device *device, const struct moments *microseconds)
{
    double all = 0;
    struct timed_call calls[CUDA_CALLS];
    for (size_t i = 0; i < CUDA_CALLS; i++) {
        calls[i] = (struct timed_call){device->entries[i].name, &microseconds[i]};
        all += total_microseconds(&calls[i]);
    }
    sort_by(calls, CUDA_CALLS, sizeof *calls, total_microseconds, DESCENDING);
    json_t *table = json_array();
    for (size_t i = 0; i < CUDA_CALLS; i++) {
        const struct moments *times = calls[i].times;
        if (times->count == 0)
            continue;
        json_t *line = json_pack("{ss}", "call", calls[i].name);
        record_set_real(line, "share", total_microseconds(&calls[i]) / all);
        record_set_real(line, "total_ms", total_microseconds(&calls[i]) / 1e3);
        record_set_real(line, "calls", times->count);
        record_set_real(line, "mean_us", times->mean);
        record_set_real(line, "min_us", times->least);
        record_set_real(line, "max_us", times->most);
        record_set_real(line, "sd_us", moments_deviation(times));
        json_array_append_new(table, line);
    }
    return table;
}

void *device_allocate(struct device *device, bool pinned, size_t bytes, struct error *error)
{
    struct cuda_request request = {.bytes = bytes};
    if (!device_call(device, pinned ? CUDA_MALLOC_HOST : CUDA_MALLOC, &request, error))
        return NULL;
    if (!pinned) {
        device->allocations++;
        const uint64_t held = atomic_fetch_add(&device->held_bytes, bytes) + bytes;
        for (uint64_t peak = device->peak_bytes;
             peak < held && !atomic_compare_exchange_weak(&device->peak_bytes, &peak, held);)
            continue;
    }
    return request.memory;
}

bool device_release(struct device *device, bool pinned, void *memory, size_t bytes,
                    struct error *error)
{
    device->held_bytes -= pinned ? 0 : bytes;
    return device_call(device, pinned ? CUDA_FREE_HOST : CUDA_FREE,
                       &(struct cuda_request){.memory = memory}, error);
}

static void *allocate_device(void *device, size_t index, size_t bytes, struct error *error)
{
    (void)index;
    return device_allocate(device, false, bytes, error);
}

static void *allocate_pinned(void *device, size_t index, size_t bytes, struct error *error)
{
    (void)index;
    return device_allocate(device, true, bytes, error);
}

/* An error in these is the context's, and comes again with the stream's next synchronisation. */
static void release_device(void *device, size_t index, void *memory, size_t bytes)
{
    (void)index;
    device_release(device, false, memory, bytes, &(struct error){0});
}

static void release_pinned(void *device, size_t index, void *memory, size_t bytes)
{
    (void)index;
    device_release(device, true, memory, bytes, &(struct error){0});
}

static bool record(void *context, size_t index, size_t stream, void **event, struct error *error)
{
    (void)index;
    const struct device *device = context;
    struct cuda_request request = {.stream = device->streams[stream], .event = *event};
    if (!*event && !device_call(device, CUDA_EVENT_CREATE, &request, error))
        return false;
    *event = request.event;
    return device_call(device, CUDA_EVENT_RECORD, &request, error);
}

static bool has_passed(void *device, void *event)
{
    struct cuda_request request = {.event = event};
    return device_call(device, CUDA_EVENT_QUERY, &request, &(struct error){0}) && request.passed;
}

static void await(void *device, void *event)
{
    device_call(device, CUDA_EVENT_WAIT, &(struct cuda_request){.event = event},
                &(struct error){0});
}

static void discard(void *device, void *event)
{
    device_call(device, CUDA_EVENT_DESTROY, &(struct cuda_request){.event = event},
                &(struct error){0});
}

struct bin_source device_source(struct device *device, bool pinned)
{
    return (struct bin_source){device,
                               pinned ? allocate_pinned : allocate_device,
                               pinned ? release_pinned : release_device,
                               record,
                               has_passed,
                               await,
                               discard};
}
