#include "base/record.h"
#include "base/text.h"
#include "lab/survey/survey.h"
#include "sys/self.h"

#include <stdlib.h>

/* Many builds of OpenBLAS run no more threads, and have too few buffers for more callers. */
enum { BLAS_THREADS_MOST = 64 };

#define GPU_ALLOCATORS "cudamalloc,async,bins-global,bins,reuse"
#define GPU_SMALL "gpu -T s -s 64 -k 32 --streams 24 --alloc " GPU_ALLOCATORS

const char *part_name(enum part part)
{
    static const char *const names[PART_COUNT] = {"classic", "race", "locks", "ipi", "fix", "gpu"};
    return names[part];
}

void step_free(struct step *step)
{
    free(step->name);
    free(step->problem);
    json_decref(step->words);
    plan_free(step->plan);
}

struct step_list {
    struct step *steps;
    size_t count;
    size_t cpus;
    const char *all; /* The value of --threads that means them all. */
};

/* Takes over the command. */
static struct step *add(struct step_list *list, enum part part, const char *name,
                        const char *heading, double seconds, char *command)
{
    struct step *step = &list->steps[list->count++];
    *step = (struct step){.part = part,
                          .name = text_copy(name),
                          .heading = heading,
                          .words = value_of_spaced(command),
                          .seconds = seconds};
    free(command);
    return step;
}

/* The steps are wider on a large machine, so that there are no more of them. */
static size_t next_count(size_t count, size_t most)
{
    return count * (most > 32 ? 4 : 2);
}

static void add_classic(struct step_list *list)
{
    add(list, PART_CLASSIC, "classic", "The classic table", 50,
        text_format("sweep -t %s,1 --preset classic", list->all));
}

static void add_race(struct step_list *list)
{
    for (size_t threads = 1;; threads = next_count(threads, list->cpus)) {
        const bool last = threads >= list->cpus || threads > BLAS_THREADS_MOST;
        char *name = text_format("race-%zu", last ? list->cpus : threads);
        /* So that the memset has an interval even if it cannot win, and one that forgives strays.
         */
        add(list, PART_RACE, name, "Huge pages, with all threads", 0,
            text_format("diagnose -H --trials %d -t %s", last ? 15 : 9,
                        last ? list->all : text_number((double)threads).text))
            ->decides = last;
        free(name);
        if (last)
            return;
    }
}

static void add_locks(struct step_list *list)
{
    const size_t callers = list->cpus < BLAS_THREADS_MOST ? list->cpus : BLAS_THREADS_MOST;
    add(list, PART_LOCKS, "slots", "The steps of the slot table", 25,
        text_format(
            "contend --callers %s%zu --alloc "
            "blas-internal,slots-global,slots-locked,slots-hint,slots-cas,slots-padded,slots,tls",
            callers > 1 ? "1," : "", callers));
    add(list, PART_LOCKS, "spins", "Spinning before a lock sleeps", 20,
        text_format("contend --alloc slots-global --callers %zu,%zu --lock "
                    "pthread,nospin,opportunistic,aggressive",
                    callers, 4 * callers));
}

static void add_ipi(struct step_list *list)
{
    char *command = text_copy("ipi --method single,membarrier --baseline method --busy 0");
    const size_t most = list->cpus - 1;
    for (size_t busy = 1; busy < most; busy = busy < 4 ? busy + 1 : next_count(busy, most))
        text_add(&command, ",", "%zu", busy);
    if (most)
        text_add(&command, ",", "%zu", most);
    add(list, PART_IPI, "ipi", "Single interrupts against the multicast", 25, command);
}

static void add_fix(struct step_list *list)
{
    const struct step *step = add(list, PART_FIX, "fix", "A threaded program under fix", 50,
                                  text_copy("tune --yes --candidates fix --runs 32 --"));
    json_array_append_new(step->words, value_of_word(self_path()));
    json_array_append_new(step->words, json_string(CLIENT_COMMAND));
}

static void add_gpu(struct step_list *list)
{
    add(list, PART_GPU, "gpu-types", "GPU: results by type and layout", 0,
        text_copy("gpu -T s,d,c,z --layout row,col --trans NN,TC -n 70 -m 50 -k 30 --trials 1 "
                  "--seconds 0.02"));
    add(list, PART_GPU, "gpu-hosts", "GPU: results by allocator and destination", 0,
        text_copy(GPU_SMALL " --host none,fresh,prefaulted,pinned,bins --callers 8 --mix 3 --hold "
                            "2 --events shared --trials 1 --seconds 0.05"));
    add(list, PART_GPU, "gpu-targets", "GPU: the allocators", 0,
        text_copy(GPU_SMALL " --callers 1,16 --baseline alloc=bins --seconds 0.3 --trials 6"))
        ->decides = true;
}

size_t steps_for(const json_t *machine, const bool wanted[static PART_COUNT],
                 struct step steps[static STEPS_MOST])
{
    static void (*const adders[PART_COUNT])(struct step_list *) = {add_classic, add_race, add_locks,
                                                                   add_ipi,     add_fix,  add_gpu};
    const double usable = fmax(1, record_real(machine, "cpus_usable"));
    const double cpus = fmax(1, floor(fmin(usable, record_real(machine, "cpu_quota"))));
    const struct brief count = text_number(fmin(cpus, BLAS_THREADS_MOST));
    struct step_list list = {
        .steps = steps, .cpus = (size_t)cpus, .all = cpus < usable ? count.text : "max"};
    for (enum part part = PART_CLASSIC; part < PART_COUNT; part++)
        if (wanted[part])
            adders[part](&list);
    return list.count;
}
