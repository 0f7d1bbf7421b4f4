#include "child/child.h"

#include "base/text.h"
#include "child/environment.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int child_exec(const struct child *child)
{
    environment_apply(child->variables);
    execvp(child->words[0], child->words);
    return errno;
}

pid_t child_start(const struct child *child, void (*prepare)(const void *context),
                  const void *context, struct ending *ending)
{
    const pid_t parent = getpid();
    const pid_t process = fork();
    if (process != 0)
        return process;
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
    prepare(context);
    ending->exec_errno = getppid() == parent ? child_exec(child) : ECANCELED;
    _exit(child_failure_status(ending->exec_errno));
}

void *child_shared_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool child_cannot_start(const struct child *child, struct error *error)
{
    return FAIL(error, "cannot start %s: %s%s", child->role, strerror(errno),
                errno == EMFILE   ? " (see ulimit -n)"
                : errno == EAGAIN ? " (see ulimit -u)"
                                  : "");
}

char *child_failure_text(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return text_format("was killed by signal %d (%s)", WTERMSIG(wait_status),
                           strsignal(WTERMSIG(wait_status)));
    return text_format("exited with status %d", WEXITSTATUS(wait_status));
}

char *child_exec_failure_text(const char *program, int exec_errno)
{
    char *text = text_format("cannot run %s: %s", program, strerror(exec_errno));
    struct stat file;
    const bool is_file = stat(program, &file) == 0 && S_ISREG(file.st_mode);
    if (is_file && access(program, X_OK) != 0)
        text_add(&text, "; ", "if it is a script, put its interpreter, such as python3, before it");
    else if (is_file && !strchr(program, '/'))
        text_add(&text, "; ", "for the one in this folder, put ./ before its name");
    else if (!is_file && program[strcspn(program, "=/")] == '=')
        text_add(&text, "; ", "to set a variable, put it before gemmfault");
    return text;
}

int child_failure_status(int exec_errno)
{
    return exec_errno == ENOENT ? 127 : 126;
}
