#include "child/family.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "sys/bare/proc.h"
#include "sys/bare/region.h"
#include "sys/files.h"

#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct process {
    pid_t id, parent;
    char state;
    double resident_bytes;
};

struct family {
    bool known;
    struct process *members;
    size_t count;
};

enum { TEXT_MOST = 2048 };

/* Not through sys_read(): these are the running system's processes, whatever --sysroot says. */
static bool read_file(pid_t id, const char *name, char text[static TEXT_MOST])
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%ld/%s", (long)id, name);
    return short_file_read_into(path, text, TEXT_MOST);
}

/* "id (name) state parent ...", where the name may hold anything. */
static bool read_process(pid_t id, struct process *process)
{
    enum { PARENT_FIELD = 4, RESIDENT_FIELD = 24 };
    char text[TEXT_MOST];
    char *at = read_file(id, "stat", text) ? strrchr(text, ')') : NULL;
    if (!at || strlen(at) < strlen(") S "))
        return false;
    *process = (struct process){.id = id, .state = at[2]};
    process->parent = (pid_t)strtol(at + strlen(") S "), &at, 10);
    for (int field = PARENT_FIELD + 1; field <= RESIDENT_FIELD; field++)
        process->resident_bytes = (double)strtoull(at, &at, 10) * (double)page_size();
    return true;
}

/* That of another PID namespace would name the wrong processes. */
static bool proc_is_ours(void)
{
    char id[24] = "";
    return readlink("/proc/self", id, sizeof id - 1) > 0 && strtol(id, NULL, 10) == getpid();
}

static int by_id(const void *left, const void *right)
{
    return ((const struct process *)left)->id - ((const struct process *)right)->id;
}

static bool descends(const struct family *all, const struct process *process, pid_t root)
{
    for (size_t steps = 0; process && steps < all->count; steps++) {
        if (process->parent == root)
            return true;
        process = bsearch(&(struct process){.id = process->parent}, all->members, all->count,
                          sizeof *process, by_id);
    }
    return false;
}

static struct family family_of(pid_t root)
{
    struct family all = {0};
    DIR *folder = proc_is_ours() ? opendir("/proc") : NULL;
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        all.members = heap_grow(all.members, all.count, sizeof *all.members);
        if (id > 0 && read_process(id, &all.members[all.count]))
            all.count++;
    }
    closedir(folder);
    if (!all.members)
        return all;
    qsort(all.members, all.count, sizeof *all.members, by_id);
    struct family family = {.known = all.count > 0,
                            .members = heap_array(all.count, sizeof *all.members)};
    for (size_t i = 0; i < all.count; i++)
        if (descends(&all, &all.members[i], root))
            family.members[family.count++] = all.members[i];
    free(all.members);
    return family;
}

/* Returns how many were running. */
static size_t send_to_all(pid_t root, int number)
{
    const struct family family = family_of(root);
    size_t running = 0;
    for (size_t i = 0; i < family.count; i++)
        running +=
            kill(family.members[i].id, number) == 0 && !strchr("TtZ", family.members[i].state);
    if (!family.known)
        kill(-root, number);
    free(family.members);
    return running;
}

void family_signal(pid_t root, int number)
{
    send_to_all(root, number);
}

void family_stop(pid_t root)
{
    enum { PASSES_MOST = 50 };
    for (int pass = 0; pass < PASSES_MOST && send_to_all(root, SIGSTOP); pass++)
        clock_sleep(0.002);
}

bool family_exceeds(pid_t root, double bytes)
{
    const struct family family = family_of(root);
    double resident = 0;
    for (size_t i = 0; i < family.count; i++)
        resident += family.members[i].resident_bytes;
    /* That quick sum counts a page once for each process that shares it, so it can only acquit. */
    double proportional = 0;
    char text[TEXT_MOST];
    for (size_t i = 0; resident > bytes && i < family.count; i++)
        if (read_file(family.members[i].id, "smaps_rollup", text))
            proportional += fmax(0, field_number(text, "Pss"));
    free(family.members);
    return proportional > bytes;
}

bool family_has_stopped_member(pid_t root)
{
    const struct family family = family_of(root);
    bool any = false;
    for (size_t i = 0; i < family.count; i++)
        any |= family.members[i].state == 'T';
    free(family.members);
    return any;
}

bool process_has_resumed(pid_t id)
{
    struct process process;
    return proc_is_ours() && read_process(id, &process) && !strchr("Tt", process.state);
}

void stop_self(int number)
{
    sigset_t one;
    sigset_t before;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
