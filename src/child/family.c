#include "child/family.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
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

enum { TEXT_MOST = 2048 };

/* Not through sys_read(): these are the running system's processes, whatever --sysroot says. */
static bool read_file(pid_t id, const char *name, char text[static TEXT_MOST])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", (long)id, name);
    return short_file_read_into(path, text, TEXT_MOST);
}

/* "id (name) state parent ...", where the name may hold anything. See proc_pid_stat(5). */
static bool read_stat(pid_t id, const char *file, struct process *process)
{
    enum {
        PARENT = 4,
        MINOR = 10,
        MAJOR = 12,
        USER = 14,
        SYSTEM = 15,
        THREADS = 20,
        START = 22,
        RESIDENT = 24
    };
    char text[TEXT_MOST];
    char *at = read_file(id, file, text) ? strrchr(text, ')') : NULL;
    const char *name = at ? strchr(text, '(') : NULL;
    if (!name || name > at || strlen(at) < strlen(") S "))
        return false;
    *process = (struct process){.id = id, .state = at[2]};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(at - name - 1), name + 1);
    at += strlen(") S ");
    double fields[RESIDENT + 1];
    for (int field = PARENT; field <= RESIDENT; field++)
        fields[field] = (double)strtoll(at, &at, 10);
    const double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    process->parent = (pid_t)fields[PARENT];
    process->threads = (int)fields[THREADS];
    process->start_seconds = fields[START] * tick;
    process->resident_bytes = fields[RESIDENT] * (double)page_size();
    process->own = (struct process_counts){fields[MINOR] + fields[MAJOR], fields[MAJOR],
                                           fields[USER] * tick, fields[SYSTEM] * tick};
    process->reaped =
        (struct process_counts){fields[MINOR + 1] + fields[MAJOR + 1], fields[MAJOR + 1],
                                fields[USER + 2] * tick, fields[SYSTEM + 2] * tick};
    return true;
}

/* That of another PID namespace would name the wrong processes. */
static bool proc_is_ours(void)
{
    char id[24] = "";
    return readlink("/proc/self", id, sizeof id - 1) > 0 && strtol(id, NULL, 10) == getpid();
}

bool process_read(pid_t id, struct process *process)
{
    return proc_is_ours() && read_stat(id, "stat", process);
}

bool process_read_first_thread(pid_t id, struct process *thread)
{
    char file[32];
    snprintf(file, sizeof file, "task/%ld/stat", (long)id);
    return read_stat(id, file, thread);
}

json_t *process_words(pid_t id)
{
    char *path = text_format("/proc/%ld/cmdline", (long)id);
    FILE *stream = fopen(path, "re");
    json_t *words = json_array();
    char *word = NULL;
    for (size_t room = 0; stream && getdelim(&word, &room, '\0', stream) > 0;)
        json_array_append_new(words, value_of_word(word));
    if (stream)
        fclose(stream);
    free(word);
    free(path);
    return words;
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

struct family family_of(pid_t root)
{
    struct family all = {0};
    DIR *folder = proc_is_ours() ? opendir("/proc") : NULL;
    if (!folder)
        return all;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        all.members = heap_grow(all.members, all.count, sizeof *all.members);
        if (id > 0 && read_stat(id, "stat", &all.members[all.count]))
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

size_t family_signal(pid_t root, int number)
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

void family_stop(pid_t root)
{
    enum { PASSES_MOST = 50 };
    for (int pass = 0; pass < PASSES_MOST && family_signal(root, SIGSTOP); pass++)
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
    return process_read(id, &process) && !strchr("Tt", process.state);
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
