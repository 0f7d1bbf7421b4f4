/* Reads what the running kernel says of this process, with no allocation and little stack. */
#ifndef GEMMFAULT_SYS_BARE_PROC_H
#define GEMMFAULT_SYS_BARE_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>

enum { LINE_MOST = 400 };

/* Reads a file line by line. */
struct line_reader {
    int file; /* The caller opens and closes it. */
    size_t at, filled;
    char buffer[256];     /* It may be on a thread's stack that is nearly full. */
    char line[LINE_MOST]; /* The end of a longer one is dropped. */
};

bool next_line(struct line_reader *reader);

enum { SHORT_FILE_MOST = 96 };
/* The start of a small file of the running kernel. */
bool short_file_read(const char *path, char text[static SHORT_FILE_MOST]);
bool short_file_read_into(const char *path, char *text, size_t room);

/* The path of one of this process's files. Those under self are empty once the first thread ends.
 */
#define OWN_PROC_FILE(name) (is_first_thread() ? "/proc/self/" name : "/proc/thread-self/" name)
bool is_first_thread(void);

/* In bytes. */
struct process_sizes {
    size_t mapped, resident, of_files, data;
};
bool process_sizes_read(struct process_sizes *sizes);

/* The folders whose limits bind this process. */

enum { CGROUP_PATH_MOST = LINE_MOST + 64 };
/* Version 1 writes "no limit" as a number near 2^63. */
#define CGROUP_NO_LIMIT ((size_t)1 << 60)

/*
 * Visits the process's group and all above it, in version 2 and in that controller of version 1.
 * `table` is the path of /proc/self/cgroup. It spares the stack, and so is for one thread at a
 * time.
 */
void cgroup_walk(const char *table, const char *controller,
                 void (*visit)(const char *group, void *context), void *context);

/* Page faults. `whose` is RUSAGE_SELF or RUSAGE_THREAD. */
static inline uint64_t faults_so_far(int whose)
{
    struct rusage used = {0};
    getrusage(whose, &used);
    return (uint64_t)(used.ru_minflt + used.ru_majflt);
}

#endif
