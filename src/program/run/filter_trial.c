#include "program/run/run.h"

#include "base/heap.h"
#include "base/text.h"
#include "child/child.h"
#include "child/environment.h"
#include "inside/shared/variables.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Those beyond the loader's own. With all arguments 0, none of them changes anything. */
static const long calls[] = {
    SYS_fstat,
    SYS_fstatfs,
    SYS_futex,
    SYS_getcpu,
    SYS_getdents64,
    SYS_getpid,
    SYS_getrlimit,
    SYS_getrusage,
    SYS_gettid,
    SYS_madvise,
    SYS_mincore,
    SYS_mremap,
    SYS_msync,
    SYS_pread64,
    SYS_prlimit64,
    SYS_process_vm_readv,
    SYS_readlinkat,
    SYS_rt_sigprocmask,
    SYS_sched_getaffinity,
    SYS_sched_setaffinity,
    SYS_sched_yield,
    SYS_shmdt,
    SYS_sysinfo,
    SYS_uname,
    SYS_ioctl,
};

static _Noreturn void make_the_calls(volatile bool *survived)
{
    enum { ADVICES = 32 };
    prctl(PR_SET_DUMPABLE, 0UL);
    signal(SIGSYS, SIG_DFL);
    for (size_t i = 0; i < LENGTH(calls); i++)
        syscall(calls[i], 0L, 0L, 0L, 0L, 0L, 0L);
    for (long advice = 0; advice < ADVICES; advice++)
        syscall(SYS_madvise, 0L, 0L, advice);
    syscall(SYS_shmget, 0L, 0L, 0L);
    syscall(SYS_shmctl, -1L, 0L, 0L);
    syscall(SYS_shmat, -1L, 0L, 0L);
    *survived = true;
    _exit(0);
}

/* Not by its status, which is lost where SIGCHLD is ignored. */
static bool a_child_survives(void)
{
    bool *survived = child_shared_memory(sizeof *survived);
    const pid_t child = survived ? fork() : -1;
    if (child == 0)
        make_the_calls(survived);
    if (child > 0)
        waitpid(child, NULL, 0);
    const bool answer = survived && *survived;
    if (survived)
        munmap(survived, sizeof *survived);
    return answer;
}

bool filter_trial(json_t *variables, struct error *error)
{
    const size_t count = filters_count("/proc/self/status");
    if (count == FILTERS_UNKNOWN)
        return FAIL(error, "/proc is not mounted");
    if (!count)
        return true;
    const bool harmless = a_child_survives();
    environment_set(variables, FILTERS_VARIABLE, text_number(harmless ? (double)count : 0).text);
    return harmless ||
           FAIL(error, "a seccomp filter would kill the program for a system call of gemmfault's");
}
