#include "program/tune/candidate.h"

#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "child/environment.h"
#include "child/supervisor.h"
#include "sys/self.h"

#include <stdlib.h>
#include <string.h>

/* A cure has costs of its own, such as loading a library. */
#define SECONDS_LEAST 0.005

static double least_gain(const struct plan *plan, const struct symptoms *symptoms)
{
    return fmax(SECONDS_LEAST, plan_margin(plan) * symptoms->run_seconds);
}

bool selection_is_worthwhile(const struct plan *plan)
{
    const struct symptoms symptoms = symptoms_of(plan);
    return !symptoms.known || symptoms_curable_seconds(&symptoms) > least_gain(plan, &symptoms);
}

bool selection_is_unconditional(const struct plan *plan, const char *name)
{
    return plan->settings.exhaustive || plan->settings.candidates ||
           text_starts(name, THREADS_CANDIDATE) || !symptoms_of(plan).known;
}

static bool can_apply(const struct candidate *candidate, const struct symptoms *symptoms,
                      const json_t *machine)
{
    const bool on_request = record_is(machine, "thp_enabled", "madvise");
    const char *libc = record_text(machine, "libc");
    const bool is_glibc = text_starts(libc, "glibc ");
    const unsigned met =
        (is_glibc ? WITH_GLIBC : 0U) |
        (on_request || record_is(machine, "thp_enabled", "always") ? WITH_THP : 0U) |
        (on_request ? WITH_THP_ON_REQUEST : 0U) |
        (on_request && is_glibc && strverscmp(libc, "glibc 2.35") >= 0 ? WITH_GLIBC_HUGE : 0U) |
        (symptoms->allocates_in_workers ? WITH_WORKERS : 0U) |
        (record_count(machine, "numa_nodes") > 1 ? WITH_NODES : 0U);
    return !(candidate->conditions & ~met) &&
           (!candidate->allocator || record_flag(symptoms->record, candidate->allocator));
}

/* Takes over the words and the variables. */
static bool succeeds(char **words, json_t *variables)
{
    struct ending ending;
    struct error unused;
    const bool works =
        supervise(&(struct child){"the probe", words, variables},
                  &(struct terms){.input = -1, .output = -1, .timeout = 10, .memory_cap = NAN},
                  &ending, &unused);
    for (size_t i = 0; words[i]; i++)
        free(words[i]);
    json_decref(variables);
    return works;
}

static bool wrapper_works(const char *wrapper)
{
    char *words[] = {text_copy("/bin/sh"), text_copy("-c"), text_format("%s true", wrapper), NULL};
    return succeeds(words, NULL);
}

static bool can_preload(const char *library)
{
    char *words[] = {text_copy(self_path()), text_copy(PRELOADED_COMMAND), text_copy(library),
                     NULL};
    json_t *variables = json_object();
    /* If this fails nothing is preloaded, which is what the child then says. */
    struct error unused;
    preload_into(variables, library, &unused);
    return succeeds(words, variables);
}

const char *candidate_lacks(const struct candidate *candidate)
{
    static enum { NOT_ASKED, PRESENT, ABSENT } answers[CANDIDATES_MOST];
    const char *need = candidate->wrapper ? candidate->wrapper : candidate->malloc_library;
    const ptrdiff_t index = candidate - candidates;
    if (need && answers[index] == NOT_ASKED)
        answers[index] =
            (candidate->wrapper ? wrapper_works(need) : can_preload(need)) ? PRESENT : ABSENT;
    return answers[index] == ABSENT ? need : NULL;
}

static double priority_of(const void *candidate)
{
    return (*(const struct candidate *const *)candidate)->priority;
}

/* Those for the costliest problem come first, and then those for any other that counts. */
static size_t screen(const struct plan *plan, const struct symptoms *symptoms,
                     const struct candidate **chosen)
{
    enum problem worst = PROBLEM_REFAULTS;
    unsigned problems = symptoms->known ? 0 : ~0U;
    for (enum problem problem = 0; problem < PROBLEMS; problem++) {
        if (symptoms->seconds[problem] > symptoms->seconds[worst])
            worst = problem;
        if (symptoms->seconds[problem] > least_gain(plan, symptoms) / 2)
            problems |= 1U << problem;
    }
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        const size_t first = count;
        for (const struct candidate *candidate = candidates; candidate->name; candidate++) {
            const bool for_worst = candidate->addresses & 1U << worst;
            const bool due = pass == 0 ? for_worst : !for_worst && candidate->addresses & problems;
            if (due && can_apply(candidate, symptoms, plan_machine(plan)) &&
                !(candidate->harms_sparse && symptoms->has_sparse_tables) &&
                !candidate_lacks(candidate))
                chosen[count++] = candidate;
        }
        sort_by(chosen + first, count - first, sizeof(const struct candidate *), priority_of,
                ASCENDING);
    }
    return count < SCREENED_MOST ? count : SCREENED_MOST;
}

size_t selection_of(const struct plan *plan, const struct candidate *chosen[static CANDIDATES_MOST])
{
    const struct symptoms symptoms = symptoms_of(plan);
    const json_t *named = plan->settings.candidates;
    if (!named && !plan->settings.exhaustive)
        return selection_is_worthwhile(plan) ? screen(plan, &symptoms, chosen) : 0;
    size_t count = 0;
    for (const struct candidate *candidate = candidates; candidate->name; candidate++)
        if (named ? array_holds(named, candidate->name)
                  : can_apply(candidate, &symptoms, plan_machine(plan)))
            chosen[count++] = candidate;
    return count;
}
