#include "sys/team.h"

#include "base/heap.h"
#include "sys/cpus.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct team {
    void (*work)(void *context, size_t member);
    void *context;
    size_t count;
    atomic_size_t arrived;
    atomic_bool abandoned;
};

struct team_member {
    struct team *team;
    size_t index;
    pthread_t thread;
};

static void *take_part(void *argument)
{
    const struct team_member *member = argument;
    struct team *team = member->team;
    /* Yielding, not sleeping: a sleeper would wake too late to start with the others. */
    for (team->arrived++; team->arrived < team->count; sched_yield())
        if (team->abandoned)
            return NULL;
    team->work(team->context, member->index);
    return NULL;
}

bool team_run(size_t count, bool pinned, void (*work)(void *context, size_t member), void *context,
              struct error *error)
{
    struct team team = {.work = work, .context = context, .count = count};
    struct team_member *members = heap_array(count, sizeof *members);
    const cpu_set_t allowed = cpus_allowed();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, TEAM_STACK_BYTES);
    int refusal = 0;
    size_t started = 1;
    for (; !refusal && started < count; started += !refusal) {
        /* A thread inherits its creator's CPUs, and so never runs on the wrong one. */
        if (pinned)
            cpus_pin(cpus_nth(&allowed, started));
        members[started] = (struct team_member){.team = &team, .index = started};
        refusal =
            pthread_create(&members[started].thread, &attributes, take_part, &members[started]);
    }
    pthread_attr_destroy(&attributes);
    if (pinned)
        cpus_pin(cpus_nth(&allowed, 0));
    team.abandoned = refusal != 0;
    take_part(&(struct team_member){.team = &team});
    for (size_t i = 1; i < started; i++)
        pthread_join(members[i].thread, NULL);
    if (pinned)
        sched_setaffinity(0, sizeof allowed, &allowed);
    free(members);
    return !refusal || UNSUPPORTED(error, "cannot start thread %zu of %zu: %s", started + 1, count,
                                   strerror(refusal));
}
