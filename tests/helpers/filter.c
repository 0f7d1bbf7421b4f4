/*
 * filter kill|refuse|only CALL PROGRAM...: runs a program under a seccomp filter that kills it for
 * one system call, refuses that call, or kills it for any that a plain loop of malloc does not
 * make. Without a program it runs such a loop itself, before and after it adds the filter.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name)                                                                                 \
    {                                                                                              \
#name, SYS_##name                                                                          \
    }
static const struct call {
    const char *name;
    unsigned number;
} calls[] = {CALL(mincore), CALL(process_vm_readv), CALL(madvise), CALL(msync), CALL(getrusage),
             CALL(shmat),   CALL(sysinfo),          CALL(uname),   CALL(ioctl), CALL(reboot)};
static const unsigned needed[] = {SYS_mmap, SYS_munmap, SYS_brk, SYS_write, SYS_exit_group};

static struct sock_filter rules[32] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
static unsigned short count = 1;

static void add_rule(unsigned number, unsigned action)
{
    rules[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1);
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
}

/* libseccomp uses the system call, and most hand-written code prctl(). */
static bool install(const char *how, const char *name)
{
    const bool only = strcmp(how, "only") == 0;
    for (size_t i = 0; only && i < sizeof needed / sizeof *needed; i++)
        add_rule(needed[i], SECCOMP_RET_ALLOW);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(name, calls[i].name) == 0)
            add_rule(calls[i].number, strcmp(how, "refuse") == 0 ? SECCOMP_RET_ERRNO | EPERM
                                                                 : SECCOMP_RET_KILL_PROCESS);
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, only ? SECCOMP_RET_KILL_PROCESS
                                                                        : SECCOMP_RET_ALLOW);
    const struct sock_fprog program = {count, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
           (only ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)
                 : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) == 0;
}

static bool loop(void)
{
    bool zero = true;
    for (int i = 0; i < 6; i++) {
        char *block = calloc(40, 1 << 20);
        zero &= block && !block[20 << 20];
        if (block)
            memset(block, 1, 40 << 20);
        free(block);
    }
    return zero;
}

int main(int given, char **words)
{
    if (given < 3)
        return 2;
    if (given > 3)
        return install(words[1], words[2]) && execvp(words[3], words + 3) ? 127 : 2;
    return !(loop() && install(words[1], words[2]) && loop() && write(1, "ok\n", 3) == 3);
}
