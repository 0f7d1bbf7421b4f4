/* Describes a machine on which every file of /proc and /sys holds the input. */
#include "base/heap.h"
#include "base/text.h"
#include "output/views/views.h"
#include "sys/counters.h"
#include "sys/files.h"
#include "sys/machine.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void plant(const char *name)
{
    char *path = text_format("root/%s", name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    unlink(path);
    if (link("input", path) != 0)
        abort();
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"proc/meminfo",
                                        "proc/cpuinfo",
                                        "proc/cmdline",
                                        "proc/interrupts",
                                        "proc/vmstat",
                                        "proc/self/status",
                                        "proc/self/cgroup",
                                        "proc/self/smaps",
                                        "sys/fs/cgroup/memory.max",
                                        "sys/fs/cgroup/memory.stat",
                                        "sys/fs/cgroup/cpu.max",
                                        "sys/devices/system/cpu/online",
                                        "sys/devices/system/cpu/vulnerabilities/mds",
                                        "sys/devices/system/node/node0/meminfo",
                                        "sys/kernel/mm/transparent_hugepage/enabled",
                                        "sys/kernel/mm/transparent_hugepage/hugepages-64kB/enabled",
                                        "sys/bus/virtio/devices/virtio0/device",
                                        "sys/bus/virtio/devices/virtio0/features"};
    FILE *file = fopen("input", "we");
    if (!file)
        abort();
    fwrite(data, 1, size, file);
    fclose(file);
    for (size_t i = 0; !sys_root() && i < LENGTH(names); i++)
        plant(names[i]);
    sys_set_root("root");

    struct page page = {.result = machine_read()};
    view_machine(&page, page.result);
    page_free(&page);
    interrupts_read();
    compaction_stalls_read();
    return 0;
}
