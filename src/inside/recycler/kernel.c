#include "inside/recycler/kernel.h"

#include "base/bare/clock.h"
#include "sys/bare/mapping.h"
#include "sys/bare/proc.h"
#include "sys/bare/residency.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

static int hold_off_cancellation(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static void read_limit(const char *group, void *context)
{
    static const char *const files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    size_t *lowest = context;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        static char path[CGROUP_PATH_MOST + 32];
        char text[SHORT_FILE_MOST];
        stpcpy(stpcpy(stpcpy(path, group), "/"), files[i]);
        const size_t limit = short_file_read(path, text) ? strtoull(text, NULL, 10) : 0;
        if (limit && limit < CGROUP_NO_LIMIT && limit < *lowest)
            *lowest = limit;
    }
}

static unsigned read_version(void)
{
    static struct utsname names;
    if (uname(&names) != 0)
        return 0;
    char *minor;
    const unsigned long major = strtoul(names.release, &minor, 10);
    const unsigned long lesser = *minor == '.' ? strtoul(minor + 1, NULL, 10) : 0;
    return (unsigned)(100 * major + (lesser < 100 ? lesser : 99));
}

static void read_facts(struct kernel_facts *facts)
{
    const int cancelling = hold_off_cancellation();
    char text[SHORT_FILE_MOST];
    *facts = (struct kernel_facts){
        .version = read_version(), .cgroup_limit = SIZE_MAX, .several_nodes = memory_spans_nodes()};
    facts->strict_overcommit =
        short_file_read("/proc/sys/vm/overcommit_memory", text) && *text == '2';
    cgroup_walk("/proc/self/cgroup", "memory", read_limit, &facts->cgroup_limit);
    facts->huge_page = huge_pages_are_enabled() ? huge_page_size() : 0;
    facts->huge_needs_advice = huge_pages_mode() == HUGE_IF_ADVISED;
    pthread_setcancelstate(cancelling, NULL);
}

static size_t room_under(bool on_data, size_t used)
{
    struct rlimit limit;
    if (getrlimit(on_data ? RLIMIT_DATA : RLIMIT_AS, &limit) != 0)
        return 0;
    return limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : less(limit.rlim_cur, used);
}

static bool read_usage(struct kernel_usage *usage)
{
    const int cancelling = hold_off_cancellation();
    struct process_sizes sizes;
    const bool read = process_sizes_read(&sizes);
    pthread_setcancelstate(cancelling, NULL);
    if (!read)
        return false;
    const size_t anonymous = sizes.resident - sizes.of_files;
    const size_t of_all = room_under(false, sizes.mapped);
    const size_t of_data = room_under(true, sizes.data);
    *usage = (struct kernel_usage){.resident = sizes.resident,
                                   .untouched = less(sizes.data, anonymous),
                                   .address_room = smaller(of_all, of_data)};
    return true;
}

/* Through libc's own function, where MPI's libraries listen for pages that leave. */
static bool advise(char *start, size_t bytes, int advice)
{
    return onward_madvise(start, bytes, advice) == 0;
}

static bool read_owned(char *start, size_t bytes, size_t *total, size_t *leading)
{
    const int cancelling = hold_off_cancellation();
    const bool read = residency_owned(start, bytes, total, leading);
    pthread_setcancelstate(cancelling, NULL);
    return read;
}

static bool read_memory(const struct iovec *parts, size_t count, struct iovec into)
{
    return process_vm_readv(getpid(), &into, 1, parts, count, 0) == (ssize_t)into.iov_len;
}

/* On anonymous memory, all that this msync() does is to fail on a lock. */
static bool reset(char *start, size_t bytes)
{
    const int cancelling = hold_off_cancellation();
    const bool unlocked = msync(start, bytes, MS_INVALIDATE) == 0;
    pthread_setcancelstate(cancelling, NULL);
    return unlocked && onward_mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0;
}

/* It is tried, and not told by the version, since kernel developers have proposed to restrict it.
 */
static bool split_frees_zeros(size_t huge_page)
{
    char *mapped = onward_mmap(NULL, 2 * huge_page, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return false;
    char *start = align_up(mapped, huge_page);
    *(volatile char *)start = 1;
    size_t total;
    size_t leading;
    const bool frees = advise(start, huge_page, MADV_COLLAPSE) &&
                       advise(start, page_size(), MADV_COLD) &&
                       read_owned(start, huge_page, &total, &leading) && total == page_size();
    onward_munmap(mapped, 2 * huge_page);
    return frees;
}

static bool has_no_swap(void)
{
    struct sysinfo facts;
    return sysinfo(&facts) == 0 && !facts.totalswap;
}

static unsigned read_node(void)
{
    unsigned node = 0;
    syscall(SYS_getcpu, NULL, &node, NULL);
    return node;
}

struct kernel kernel = {.facts = read_facts,
                        .usage = read_usage,
                        .advise = advise,
                        .resident = residency_read,
                        .owned = read_owned,
                        .read = read_memory,
                        .reset = reset,
                        .split_frees_zeros = split_frees_zeros,
                        .has_no_swap = has_no_swap,
                        .threads_span_nodes = threads_span_nodes,
                        .node = read_node,
                        .now_ns = clock_ns};
