#include "sys/bare/mapping.h"

#include "sys/bare/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct area {
    uintptr_t start, end;
    bool private_anonymous;
};

/* "start-end perms offset device inode path" */
static bool parse_area(const char *line, struct area *area)
{
    char *at;
    const uintptr_t start = strtoul(line, &at, 16);
    if (*at != '-')
        return false;
    area->start = start;
    area->end = strtoul(at + 1, &at, 16);
    area->private_anonymous =
        strncmp(at, " rw", 3) == 0 && at[3] && at[4] == 'p' && strstr(at, " 00:00 0 ");
    return true;
}

static double kilobytes(const char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) == 0 ? (double)strtoul(line + strlen(key), NULL, 10) : 0;
}

bool mapping_read(const char *start, const char *end, bool detailed, struct mapping_facts *facts)
{
    struct line_reader reader = {
        .file =
            open(detailed ? OWN_PROC_FILE("smaps") : OWN_PROC_FILE("maps"), O_RDONLY | O_CLOEXEC)};
    if (reader.file < 0)
        return false;
    *facts = (struct mapping_facts){0};
    const uintptr_t low = (uintptr_t)start;
    const uintptr_t high = (uintptr_t)end;
    uintptr_t suitable = 0;
    double weight = 0;
    double resident = 0;
    double huge = 0;
    while (next_line(&reader)) {
        const char *line = reader.line;
        struct area area;
        if (parse_area(line, &area)) {
            if (area.start >= high)
                break;
            const uintptr_t from = area.start > low ? area.start : low;
            const uintptr_t to = area.end < high ? area.end : high;
            weight = to > from ? (double)(to - from) / (double)(area.end - area.start) : 0;
            if (to > from && area.private_anonymous)
                suitable += to - from;
        } else if (weight > 0) {
            const double pooled =
                kilobytes(line, "Private_Hugetlb:") + kilobytes(line, "Shared_Hugetlb:");
            resident += weight * (pooled + kilobytes(line, "Rss:"));
            huge += weight * (pooled + kilobytes(line, "AnonHugePages:") +
                              kilobytes(line, "ShmemPmdMapped:"));
            if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0) {
                facts->advised_huge |= strstr(line, " hg") != NULL;
                facts->advised_small |= strstr(line, " nh") != NULL;
            }
        }
    }
    close(reader.file);
    facts->private_anonymous = suitable == high - low;
    facts->huge_share = resident > 0 ? huge / resident : -1;
    return true;
}

static size_t mapping_count(void)
{
    struct line_reader reader = {.file = open(OWN_PROC_FILE("maps"), O_RDONLY | O_CLOEXEC)};
    size_t count = 0;
    if (reader.file < 0)
        return 0;
    while (next_line(&reader))
        count++;
    close(reader.file);
    return count;
}

static size_t mapping_limit(void)
{
    char text[SHORT_FILE_MOST];
    return short_file_read("/proc/sys/vm/max_map_count", text) ? strtoul(text, NULL, 10) : 65530;
}

bool mapping_room_for_advice(void)
{
    enum { NEW_MAPPINGS_MOST = 1024, ADVICES_BETWEEN_COUNTS = 64 };
    static _Atomic size_t attempts;
    static _Atomic size_t ceiling;
    static atomic_bool room;
    if (attempts++ % ADVICES_BETWEEN_COUNTS == 0) {
        const size_t count = mapping_count();
        const size_t half_limit = mapping_limit() / 2;
        if (!ceiling)
            ceiling =
                count + NEW_MAPPINGS_MOST < half_limit ? count + NEW_MAPPINGS_MOST : half_limit;
        room = count + 2 * (size_t)ADVICES_BETWEEN_COUNTS <= ceiling;
    }
    return room;
}

bool memory_spans_nodes(void)
{
    char text[SHORT_FILE_MOST];
    return short_file_read("/sys/devices/system/node/has_memory", text) && strpbrk(text, ",-");
}

/* From a list such as "0-3,8-11". */
static bool read_cpus_of_this_node(cpu_set_t *cpus)
{
    unsigned node;
    char path[64];
    char text[LINE_MOST];
    if (syscall(SYS_getcpu, NULL, &node, NULL) != 0)
        return false;
    snprintf(path, sizeof path, "/sys/devices/system/node/node%u/cpulist", node);
    CPU_ZERO(cpus);
    if (!short_file_read_into(path, text, sizeof text))
        return false;
    for (char *at = text;; at++) {
        size_t cpu = strtoul(at, &at, 10);
        for (const size_t last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu; cpu <= last; cpu++)
            CPU_SET(cpu, cpus);
        if (*at != ',')
            return *at == '\n';
    }
}

bool threads_span_nodes(void)
{
    cpu_set_t of_node;
    cpu_set_t allowed;
    const int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool spans = tasks < 0 || !read_cpus_of_this_node(&of_node);
    struct dirent entries[1];
    for (long got; !spans && (got = syscall(SYS_getdents64, tasks, entries, sizeof entries));) {
        spans = got < 0;
        const char *at = (const char *)entries;
        for (unsigned short length; !spans && got > 0; at += length, got -= length) {
            memcpy(&length, at + offsetof(struct dirent, d_reclen), sizeof length);
            const pid_t thread = (pid_t)strtol(at + offsetof(struct dirent, d_name), NULL, 10);
            if (!thread)
                continue;
            if (sched_getaffinity(thread, sizeof allowed, &allowed) != 0) {
                spans = errno != ESRCH;
                continue;
            }
            CPU_OR(&allowed, &allowed, &of_node);
            spans = !CPU_EQUAL(&allowed, &of_node);
        }
    }
    if (tasks >= 0)
        close(tasks);
    return spans;
}

/* PAGEMAP_SCAN of Linux 6.7, declared here since most installed headers are older. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, found, found_limit, max_pages;
    uint64_t inverted, required, any_of, returned;
};
struct scan_found {
    uint64_t start, end, categories;
};
enum { SCAN_PRESENT = 1 << 3, SCAN_HUGE = 1 << 6 };

static double scan_huge_share(int pagemap, const char *start, const char *end)
{
    struct scan_found found[8] = {{0}};
    struct scan_request request = {
        .size = sizeof request,
        .start = (uintptr_t)start,
        .end = (uintptr_t)end,
        .found = (uintptr_t)found,
        .found_limit = sizeof found / sizeof *found,
        .required = SCAN_PRESENT,
        .returned = SCAN_PRESENT | SCAN_HUGE,
    };
    uint64_t resident = 0;
    uint64_t huge = 0;
    for (; request.start < request.end; request.start = request.walk_end) {
        const long count =
            syscall(SYS_ioctl, pagemap, _IOWR('f', 16, struct scan_request), &request);
        if (count < 0)
            return -1;
        for (long i = 0; i < count; i++) {
            resident += found[i].end - found[i].start;
            huge += found[i].categories & SCAN_HUGE ? found[i].end - found[i].start : 0;
        }
    }
    return resident ? (double)huge / (double)resident : -1;
}

double region_huge_share(const struct region *region)
{
    const char *start = align_down(region->base, page_size());
    const char *end = align_up(region->base + region_extent(region), page_size());
    const int pagemap = open(OWN_PROC_FILE("pagemap"), O_RDONLY | O_CLOEXEC);
    const double share = pagemap < 0 ? -1 : scan_huge_share(pagemap, start, end);
    if (pagemap >= 0)
        close(pagemap);
    struct mapping_facts facts;
    return share < 0 && mapping_read(start, end, true, &facts) ? facts.huge_share : share;
}
