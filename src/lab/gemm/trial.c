/* One trial of the gemm experiment: warm up, then time calls a window at a time. */
#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "blas/blas.h"
#include "blas/operands.h"
#include "engine/statistics.h"
#include "lab/gemm/case.h"
#include "lab/measure/measure.h"
#include "sys/bare/mapping.h"
#include "sys/cpus.h"
#include "sys/nodes.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS_KEPT = 1000, INSPECTED_MOST = 8, ALLOCATOR_WARM_UP = 3 };
enum phase { ALLOC, PREFAULT, GEMM, FREE, PHASES };

struct bench {
    struct gemm_case item;
    struct blas blas;
    size_t threads;
    struct pool *pool;
    char *input_memory;
    size_t input_bytes;
    struct operands *inputs;
    size_t inputs_made;
    char *scratch;
    char *untimed;      /* The output of the calls that follow a pause. */
    struct shape waker; /* The shape of those, cut short if it is slow. */
    struct buffer *batch;

    struct meter meter;
    int64_t mark_ns;
    int64_t phase_ns[PHASES];
    size_t calls;
    double call_ns[CALLS_KEPT];
    size_t checked;
    struct moments huge_share, pages;
    struct node_census nodes;
};

static bool is_windowed(const struct bench *bench)
{
    return bench->item.allocator->renew != NULL;
}

static char *output_in(const struct bench *bench, const struct buffer *buffer)
{
    return buffer->data + bench->item.offset;
}

static const struct operands *inputs_of(const struct bench *bench, size_t call)
{
    return &bench->inputs[call % bench->inputs_made];
}

static bool compute(const struct bench *bench, const struct shape *shape,
                    const struct operands *inputs, char *c, struct error *error)
{
    if (bench->item.writer == WRITER_BLAS) {
        blas_call(&bench->blas, shape, inputs->a, inputs->b, c);
        return true;
    }
    const struct region output = shape_output(shape, c);
    return gemm_write_plainly(&bench->item, &output, bench->threads, error);
}

/* Idle BLAS workers spin for a while and then sleep. An untimed call undoes any pause. */
static bool resume(struct bench *bench, struct error *error)
{
    meter_prepare(&bench->meter);
    const bool woken =
        compute(bench, &bench->waker, inputs_of(bench, bench->calls + bench->inputs_made - 1),
                bench->untimed + bench->item.offset, error);
    meter_resume(&bench->meter);
    bench->mark_ns = clock_ns();
    return woken;
}

static int64_t lap(struct bench *bench, enum phase phase)
{
    const int64_t now = clock_ns();
    const int64_t spent = now - bench->mark_ns;
    bench->phase_ns[phase] += spent;
    bench->mark_ns = now;
    return spent;
}

static bool check(struct bench *bench, size_t call, const struct buffer *buffer,
                  struct error *error)
{
    const struct gemm_case *item = &bench->item;
    if (item->writer != WRITER_BLAS)
        return true;
    bench->checked++;
    const double before = item->resident && item->prefault->keeps_contents ? OUTPUT_FILLER : 0;
    return output_check(&item->shape, inputs_of(bench, call), output_in(bench, buffer), before,
                        error);
}

static void inspect(struct bench *bench, const struct buffer *buffer)
{
    const struct region output = shape_output(&bench->item.shape, output_in(bench, buffer));
    const double share = region_huge_share(&output);
    if (share >= 0)
        moments_add(&bench->huge_share, share);
    moments_add(&bench->pages, (double)region_pages(&output));
    nodes_count(&bench->nodes, &output);
}

/* An allocator that hands out used memory leaves C undefined; a program would have to clear it. */
static bool take(struct bench *bench, struct buffer *buffer, struct error *error)
{
    const struct gemm_case *item = &bench->item;
    if (!item->allocator->take(bench->pool, buffer, error))
        return false;
    if (item->shape.beta != 0 && !item->resident && !(item->allocator->traits & ALLOCATOR_ZEROED)) {
        const struct region output = shape_output(&item->shape, output_in(bench, buffer));
        prefault_memset.apply(&output, 1);
    }
    return true;
}

/* The prefault and the product. Adds their time to *spent. */
static bool produce(struct bench *bench, const struct buffer *buffer, int64_t *spent,
                    struct error *error)
{
    const struct gemm_case *item = &bench->item;
    if (item->prefault->apply) {
        const struct region output = shape_output(&item->shape, output_in(bench, buffer));
        const int refusal = item->prefault->apply(&output, bench->threads);
        if (refusal == ENOSYS)
            return UNSUPPORTED(error, "--prefault %s needs MADV_POPULATE_WRITE, of Linux 5.14",
                               item->prefault->name);
        if (refusal)
            return FAIL(error, "--prefault %s: %s", item->prefault->name, strerror(refusal));
        *spent += lap(bench, PREFAULT);
    }
    const bool computed = compute(bench, &item->shape, inputs_of(bench, bench->calls),
                                  output_in(bench, buffer), error);
    *spent += lap(bench, GEMM);
    return computed;
}

static void count_call(struct bench *bench, int64_t spent)
{
    if (bench->calls < CALLS_KEPT)
        bench->call_ns[bench->calls] = (double)spent;
    bench->calls++;
}

/* Outputs are taken beforehand and all checked afterwards. */
static bool run_window(struct bench *bench, size_t count, struct error *error)
{
    if (!bench->item.allocator->renew(bench->pool, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!take(bench, &bench->batch[i], error))
            return false;
        if (bench->item.resident)
            output_fill(&bench->item.shape, output_in(bench, &bench->batch[i]));
    }
    const size_t first = bench->calls;
    if (!resume(bench, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        int64_t spent = 0;
        if (!produce(bench, &bench->batch[i], &spent, error))
            return false;
        count_call(bench, spent);
    }
    meter_pause(&bench->meter);
    for (size_t i = 0; i < count; i++) {
        if (!check(bench, first + i, &bench->batch[i], error))
            return false;
        if (i % (count / INSPECTED_MOST + 1) == 0)
            inspect(bench, &bench->batch[i]);
    }
    return true;
}

static void give(struct bench *bench, struct buffer *buffer)
{
    if (bench->item.allocator->give)
        bench->item.allocator->give(bench->pool, buffer);
}

static bool use_buffer(struct bench *bench, const struct buffer *buffer, bool checked,
                       int64_t *spent, struct error *error)
{
    const struct gemm_case *item = &bench->item;
    /* A buffer that stays resident needs known contents only where they enter a checked result. */
    const bool stays = item->allocator->traits & ALLOCATOR_RESIDENT;
    if (item->resident && (!stays || (checked && item->shape.beta != 0))) {
        meter_pause(&bench->meter);
        output_fill(&item->shape, output_in(bench, buffer));
        if (!resume(bench, error))
            return false;
    }
    if (!produce(bench, buffer, spent, error))
        return false;
    if (!checked)
        return true;
    meter_pause(&bench->meter);
    inspect(bench, buffer);
    return check(bench, bench->calls, buffer, error) && resume(bench, error);
}

/* Each output is taken and given back in the timing. Only the last is checked, before it goes. */
static bool run_calls(struct bench *bench, size_t count, struct error *error)
{
    if (!resume(bench, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct buffer buffer = {0};
        if (!take(bench, &buffer, error))
            return false;
        int64_t spent = lap(bench, ALLOC);
        const bool used = use_buffer(bench, &buffer, i + 1 == count, &spent, error);
        give(bench, &buffer);
        if (!used)
            return false;
        count_call(bench, spent + lap(bench, FREE));
    }
    meter_pause(&bench->meter);
    return true;
}

static bool load(struct bench *bench, const struct trial *trial, json_t *sample,
                 struct error *error)
{
    const size_t asked = gemm_threads_asked(trial->axes, trial->machine);
    if (bench->item.writer != WRITER_BLAS) {
        bench->threads = asked ? asked : cpus_usable();
        record_set_count(sample, "threads_used", bench->threads);
        return true;
    }
    const char *name = record_text(trial->axes, "blas");
    if (!blas_check_room(blas_address_space(gemm_threads_expected(trial)), error) ||
        !blas_load(&bench->blas, name, bench->item.shape.type, asked, sample, error) ||
        !blas_can_call(&bench->blas, &bench->item.shape, error))
        return false;
    const size_t got = bench->blas.threads;
    if (record_count(trial->axes, "threads") && got && got != asked)
        return UNSUPPORTED(error, "--threads %zu: %s runs %zu", asked, name, got);
    bench->threads = got ? got : 1;
    return true;
}

static void make_inputs(struct bench *bench, size_t sets)
{
    for (const struct shape *shape = &bench->item.shape; bench->inputs_made < sets;
         bench->inputs_made++) {
        const size_t set = bench->inputs_made;
        bench->inputs[set] =
            operands_make(shape, bench->input_memory + set * operands_bytes(shape), set);
    }
}

static bool map_memory(struct bench *bench, const struct trial *trial, struct error *error)
{
    const struct gemm_case *item = &bench->item;
    bench->inputs = heap_array(item->input_sets, sizeof *bench->inputs);
    bench->input_bytes = item->input_sets * operands_bytes(&item->shape);
    struct pool_request request = surroundings_pool_request(trial, (size_t)item->output_bytes);
    request.library = bench->blas.library;
    return (bench->input_memory = pages_map(&item->paging, bench->input_bytes, error)) &&
           (bench->scratch = pages_map(&item->paging, request.bytes, error)) &&
           (bench->pool = pool_open(item->allocator, &request, error));
}

/* The first call maps the library's buffers and starts its threads. Returns a call's seconds. */
static bool warm_up(struct bench *bench, double *seconds, struct error *error)
{
    const struct shape *shape = &bench->item.shape;
    make_inputs(bench, 1);
    char *c = bench->scratch + bench->item.offset;
    output_fill(shape, c);
    const int64_t start = clock_ns();
    *seconds = INFINITY;
    for (size_t call = 0; call < 2 ? seconds_since(start) < 0.03 : seconds_since(start) < 0.002;
         call++) {
        const int64_t before = clock_ns();
        if (!compute(bench, shape, &bench->inputs[0], c, error))
            return false;
        *seconds = fmin(*seconds, seconds_since(before));
    }
    bench->waker = *shape;
    if (shape_has_own_k(shape))
        bench->waker.k =
            (size_t)fmin((double)shape->k, fmax(32, (double)shape->k * 0.01 / *seconds));
    return true;
}

/* A malloc settles after a few rounds; the steady state is what a loop in a program sees. */
static bool settle_allocator(struct bench *bench, struct error *error)
{
    for (size_t round = 0; !is_windowed(bench) && round < ALLOCATOR_WARM_UP; round++) {
        struct buffer buffer = {0};
        if (!take(bench, &buffer, error))
            return false;
        const struct region output = shape_output(&bench->item.shape, output_in(bench, &buffer));
        prefault_touch.apply(&output, 1);
        give(bench, &buffer);
    }
    return true;
}

/* An output that a loop overwrites stays in the cache, and another would push it out. */
static bool choose_untimed_output(struct bench *bench, struct error *error)
{
    struct buffer buffer = {.data = bench->scratch};
    const bool overwritten =
        bench->item.allocator == &allocator_reuse && bench->item.shape.beta == 0;
    const bool taken = !overwritten || take(bench, &buffer, error);
    bench->untimed = buffer.data;
    return taken;
}

static size_t choose_reps(const struct bench *bench, const struct settings *settings,
                          double call_seconds)
{
    if (bench->item.reps)
        return bench->item.reps;
    /* Making an output fresh or resident takes time too, whether or not it is timed. */
    const double each = call_seconds + bench->item.slot_bytes / 4e9;
    const double reps = fmax(2, ceil(settings->trial_seconds / each));
    return (size_t)(isinf(settings->memory) ? fmin(reps, (double)bench->item.window) : reps);
}

static bool measure(struct bench *bench, const struct trial *trial, struct error *error)
{
    const struct gemm_case *item = &bench->item;
    double call_seconds;
    if (!map_memory(bench, trial, error) || !warm_up(bench, &call_seconds, error))
        return false;
    const size_t reps = choose_reps(bench, &trial->settings, call_seconds);
    const size_t window = reps < item->window ? reps : item->window;
    make_inputs(bench, reps < item->input_sets ? reps : item->input_sets);
    bench->batch = heap_array(is_windowed(bench) ? window : 0, sizeof *bench->batch);
    if (!settle_allocator(bench, error) || !choose_untimed_output(bench, error))
        return false;
    clock_sleep(record_real(trial->axes, "idle"));
    if (record_is(trial->axes, "prime", "yes") && !item->resident &&
        !pages_prime(&item->paging, (is_windowed(bench) ? window : 1) * (size_t)item->slot_bytes,
                     error))
        return false;
    /* A malloc that gives way to other memory has given way to the priming. */
    if (record_is(trial->axes, "prime", "yes") && !record_is(trial->axes, "preload", "none") &&
        !settle_allocator(bench, error))
        return false;
    while (bench->calls < reps) {
        const size_t count = reps - bench->calls < window ? reps - bench->calls : window;
        if (!(is_windowed(bench) ? run_window : run_calls)(bench, count, error))
            return false;
    }
    return true;
}

static void report(struct bench *bench, json_t *sample)
{
    static const char *const names[PHASES] = {"alloc_ms", "prefault_ms", "gemm_ms", "free_ms"};
    const double calls = (double)bench->calls;
    double seconds = 0;
    for (enum phase phase = ALLOC; phase < PHASES; phase++) {
        seconds += (double)bench->phase_ns[phase] * 1e-9;
        if (!is_windowed(bench) || phase == PREFAULT || phase == GEMM)
            record_set_real(sample, names[phase], (double)bench->phase_ns[phase] * 1e-6 / calls);
    }
    const struct meter *meter = &bench->meter;
    record_set_real(sample, "ms", seconds * 1e3 / calls);
    record_set_real(sample, "seconds", seconds);
    record_set_real(sample, "reps", calls);
    record_set_real(sample, "user_ms", meter->used.user_seconds * 1e3 / calls);
    record_set_real(sample, "system_ms", meter->used.system_seconds * 1e3 / calls);
    record_set_real(sample, "faults", meter->used.faults / calls);
    record_set_real(sample, "tlb_ipis", meter->interrupts.tlb / calls);
    record_set_real(sample, "compaction_stalls", meter->compaction_stalls / calls);
    record_set_real(sample, "pages", bench->pages.mean);
    if (bench->huge_share.count > 0)
        record_set_real(sample, "huge_share", bench->huge_share.mean);
    record_set_real(sample, "peak_rss_mib", usage_peak_mib());
    record_set_count(sample, "checked_calls", bench->checked);
    if (bench->checked)
        record_give(sample, "verified", json_true());
    record_set_real(
        sample, "bimodal_calls",
        is_bimodal(bench->call_ns, bench->calls < CALLS_KEPT ? bench->calls : CALLS_KEPT));
    nodes_report(&bench->nodes, sample);
}

static void release(struct bench *bench)
{
    for (size_t set = 0; set < bench->inputs_made; set++)
        operands_free(&bench->inputs[set]);
    pool_close(bench->pool);
    pages_unmap(&bench->item.paging, bench->scratch, (size_t)bench->item.output_bytes);
    pages_unmap(&bench->item.paging, bench->input_memory, bench->input_bytes);
    free(bench->inputs);
    free(bench->batch);
    free(bench);
}

bool gemm_run(const struct trial *trial, json_t *sample, struct error *error)
{
    /* Written whole, so that recording a call's time never faults. */
    struct bench *bench = heap_isolated(sizeof *bench);
    bench->item = gemm_case_of(trial);
    const bool measured = surroundings_apply(trial->axes, sample, error) &&
                          load(bench, trial, sample, error) && measure(bench, trial, error);
    if (measured)
        report(bench, sample);
    release(bench);
    return measured;
}
