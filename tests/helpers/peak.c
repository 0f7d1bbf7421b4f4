/* Runs a command, and then prints the peak of its largest process, in MiB. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words)
{
    const pid_t child = count > 1 ? fork() : -1;
    if (child == 0) {
        execvp(words[1], words + 1);
        _exit(127);
    }
    struct rusage usage;
    int status;
    if (child < 0 || wait4(child, &status, 0, &usage) != child)
        return 2;
    printf("peak %ld\n", usage.ru_maxrss / 1024);
    return status != 0;
}
