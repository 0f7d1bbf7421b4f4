/*
 * The process between the supervisor and a child. It adopts the child's orphans and has no other
 * children, so all its descendants are ours to end, and it ends them even if the supervisor is
 * killed. It leads the child's process group.
 */
#ifndef GEMMFAULT_CHILD_KEEPER_H
#define GEMMFAULT_CHILD_KEEPER_H

#include "child/supervisor.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

enum breach { BREACH_NONE, BREACH_TIMEOUT, BREACH_MEMORY, BREACH_OUTPUT, BREACH_TERMINAL };

/* In memory that both share. The supervisor sends KEEPER_SIGNAL after changing an order. */
struct orders {
    atomic_int end_with; /* A signal for the family; SIGKILL cuts its grace short. */
    atomic_bool paused;
    _Atomic int64_t paused_ns;

    atomic_bool settled; /* What follows is complete. */
    int start_errno;
    enum breach breach;
    struct ending ending;
};

#define KEEPER_SIGNAL SIGUSR1

/* The write ends of the supervisor's pipes; `reply` may be -1. */
struct channels {
    int log, reply;
};

/* To be called in a new process with all signals blocked. */
_Noreturn void keeper_main(const struct child *child, const struct terms *terms,
                           struct channels channels, pid_t supervisor, struct orders *orders);

#endif
