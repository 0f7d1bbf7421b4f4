/* What happens to a misspelt key. */
#include "../tap.h"
#include "base/record.h"
#include "cmd/command.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool aborts(const char *key, bool writing)
{
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        close(STDERR_FILENO);
        if (writing)
            record_set_count(json_object(), key, 1);
        else
            record_real(NULL, key);
        _exit(0);
    }
    int status;
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
           WTERMSIG(status) == SIGABRT;
}

int main(void)
{
    tap_check(!aborts("fautls", false), "outside the tests nothing is checked");
    vocabulary_declare();
    tap_check(aborts("fautls", false), "reading an undeclared key aborts");
    tap_check(aborts("fautls", true), "so does writing one");
    tap_check(aborts("fautls_low", false), "and the interval of one");
    tap_check(!aborts("faults", false) && !aborts("slowdown_high", true), "declared ones pass");
    return tap_done();
}
