#include "sys/machine.h"

#include "base/record.h"
#include "base/text.h"
#include "sys/cgroup.h"
#include "sys/cpus.h"
#include "sys/files.h"
#include "sys/mitigations.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#define THP "/sys/kernel/mm/transparent_hugepage"

const struct machine_fact machine_facts[] = {
    {.key = "sysroot", .label = "saved tree", .is_occasional = true},
    {.key = "host", .label = "host", .is_occasional = true},
    {.key = "cpu", .label = "CPU"},
    {.key = "architecture", .label = "architecture"},
    {.key = "microcode", .label = "microcode"},
    {.key = "cpus_online", .label = "CPUs online"},
    {.key = "cpus_usable", .label = "CPUs usable"},
    {.key = "cpu_quota", .label = "CPU quota", .is_limit = true},
    {.key = "numa_nodes", .label = "NUMA nodes"},
    {.key = "numa_cpus", .label = "CPUs by node"},
    {.key = "numa_available_bytes", .label = "available by node", .drifts = true},
    {.key = "numa_balancing", .label = "NUMA balancing"},
    {.key = "kernel", .label = "kernel"},
    {.key = "libc", .label = "libc"},
    {.key = "virtual", .label = "virtual machine"},
    {.key = "free_page_reporting", .label = "free-page reporting"},
    {.key = "page_bytes", .label = "base page"},
    {.key = "thp_bytes", .label = "THP size"},
    {.key = "thp_enabled", .label = "THP mode"},
    {.key = "thp_defrag", .label = "THP defrag"},
    {.key = "thp_shmem", .label = "THP for shmem"},
    {.key = "thp_sizes", .label = "THP mode by size"},
    {.key = "thp_process", .label = "THP for this process"},
    {.key = "hugetlb_bytes", .label = "hugetlb page"},
    {.key = "hugetlb_pools", .label = "hugetlb pools"},
    {.key = "hugetlb_available_bytes", .label = "hugetlb available", .drifts = true},
    {.key = "overcommit", .label = "overcommit mode"},
    {.key = "memory_bytes", .label = "memory", .drifts = true},
    {.key = "memory_available_bytes", .label = "memory available", .drifts = true},
    {.key = "commit_available_bytes",
     .label = "commit limit left",
     .drifts = true,
     .is_occasional = true},
    {.key = "cgroup_limit_bytes", .label = "cgroup memory limit", .drifts = true, .is_limit = true},
    {.key = "cgroup_available_bytes",
     .label = "cgroup memory left",
     .drifts = true,
     .is_occasional = true},
    {.key = "address_limit_bytes", .label = "ulimit -v or -d", .drifts = true, .is_limit = true},
    {.key = "mitigation_parameters", .label = "boot parameters"},
    {.key = "mitigations", .label = "mitigations"},
    {0},
};

static void read_identity(json_t *machine)
{
    record_set_text(machine, "sysroot", sys_root());
    if (sys_root()) {
        record_give_text(machine, "host", sys_read("/proc/sys/kernel/hostname"));
        record_give_text(machine, "kernel", sys_read("/proc/sys/kernel/osrelease"));
        record_give_text(machine, "architecture", sys_read("/proc/sys/kernel/arch"));
        char *smaps = sys_read("/proc/self/smaps");
        record_set_real(machine, "page_bytes", field_number(smaps, "KernelPageSize"));
        free(smaps);
        return;
    }
    struct utsname system;
    uname(&system);
    record_set_text(machine, "host", system.nodename);
    record_set_text(machine, "kernel", system.release);
    record_set_text(machine, "architecture", system.machine);
    record_set_real(machine, "page_bytes", (double)sysconf(_SC_PAGESIZE));
    char libc[64];
    if (confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc))
        record_set_text(machine, "libc", libc);
}

static void read_cpus(json_t *machine, const char *status)
{
    char *cpuinfo = sys_read("/proc/cpuinfo");
    char *model = field_text(cpuinfo, "model name");
    char *maker = field_text(cpuinfo, "CPU implementer");
    char *part = field_text(cpuinfo, "CPU part");
    if (!model && maker && part)
        model = text_format("implementer %s, part %s", maker, part);
    record_give_text(machine, "cpu", model);
    record_give_text(machine, "microcode", field_text(cpuinfo, "microcode"));
    char *flags = field_text(cpuinfo, "flags");
    if (flags)
        record_set_flag(machine, "virtual", text_among("hypervisor", flags));

    char *online = sys_read("/sys/devices/system/cpu/online");
    char *allowed = field_text(status, "Cpus_allowed_list");
    const size_t usable = sys_root() ? cpus_in_list(allowed ? allowed : online) : cpus_usable();
    if (cpus_in_list(online))
        record_set_count(machine, "cpus_online", cpus_in_list(online));
    if (usable)
        record_set_count(machine, "cpus_usable", usable);
    free(allowed);
    free(online);
    free(flags);
    free(part);
    free(maker);
    free(cpuinfo);
}

static double node_field(const char *meminfo, const char *node, const char *name)
{
    char *key = text_format("Node %s %s", node, name);
    const double value = field_number(meminfo, key);
    free(key);
    return value;
}

static void read_nodes(json_t *machine)
{
    json_t *names = sys_list("/sys/devices/system/node", "node");
    json_t *cpus = json_object();
    json_t *available = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *node = array_text(names, i) + strlen("node");
        json_object_set_new(
            cpus, node,
            value_taking_text(sys_read("/sys/devices/system/node/node%s/cpulist", node)));
        char *meminfo = sys_read("/sys/devices/system/node/node%s/meminfo", node);
        json_object_set_new(available, node,
                            value_of_real(node_field(meminfo, node, "MemFree") +
                                          node_field(meminfo, node, "Inactive(file)") +
                                          node_field(meminfo, node, "Active(file)")));
        free(meminfo);
    }
    if (json_array_size(names))
        record_set_count(machine, "numa_nodes", json_array_size(names));
    record_give(machine, "numa_cpus", cpus);
    record_give(machine, "numa_available_bytes", available);
    record_set_real(machine, "numa_balancing", sys_number("/proc/sys/kernel", "numa_balancing"));
    json_decref(names);
}

/* A virtio balloon (device 5) with feature bit 5 hands freed memory back to its host. */
static void read_balloon(json_t *machine)
{
    json_t *devices = sys_list("/sys/bus/virtio/devices", "virtio");
    bool reporting = false;
    for (size_t i = 0; i < json_array_size(devices); i++) {
        char *device = text_format("/sys/bus/virtio/devices/%s", array_text(devices, i));
        char *features = sys_read("%s/features", device);
        if (sys_number(device, "device") == 5 && features && strlen(features) > 5 &&
            features[5] == '1')
            reporting = true;
        free(features);
        free(device);
    }
    record_set_flag(machine, "free_page_reporting", reporting);
    json_decref(devices);
}

static void read_thp(json_t *machine, const char *status)
{
    const double bytes = sys_number(THP, "hpage_pmd_size");
    record_set_real(machine, "thp_bytes", bytes);
    record_give_text(machine, "thp_enabled", selected_word(sys_read(THP "/enabled")));
    record_give_text(machine, "thp_defrag", selected_word(sys_read(THP "/defrag")));
    record_give_text(machine, "thp_shmem", selected_word(sys_read(THP "/shmem_enabled")));
    const double allowed = field_number(status, "THP_enabled");
    if (!isnan(allowed))
        record_set_flag(machine, "thp_process", allowed != 0);

    json_t *names = sys_list(THP, "hugepages-");
    json_t *sizes = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = array_text(names, i);
        const char *size = name + strlen("hugepages-");
        char *mode = selected_word(sys_read(THP "/%s/enabled", name));
        if (!mode)
            continue;
        /* The mode of the full size overrides the general one. */
        if (strtod(size, NULL) * 1024 == bytes && strcmp(mode, "inherit") != 0)
            record_set_text(machine, "thp_enabled", mode);
        json_object_set_new(sizes, size, value_taking_text(mode));
    }
    record_give(machine, "thp_sizes", sizes);
    json_decref(names);
}

static void read_hugetlb(json_t *machine, const char *meminfo)
{
    const double bytes = field_number(meminfo, "Hugepagesize");
    record_set_real(machine, "hugetlb_bytes", bytes);
    const double surplus = fmax(0, sys_number("/proc/sys/vm", "nr_overcommit_hugepages") -
                                       field_number(meminfo, "HugePages_Surp"));
    record_set_real(machine, "hugetlb_available_bytes",
                    bytes * (field_number(meminfo, "HugePages_Free") -
                             field_number(meminfo, "HugePages_Rsvd") + surplus));
    json_t *names = sys_list("/sys/kernel/mm/hugepages", "hugepages-");
    json_t *pools = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = array_text(names, i);
        char *pool = text_format("/sys/kernel/mm/hugepages/%s", name);
        json_object_set_new(pools, name + strlen("hugepages-"),
                            value_of_real(sys_number(pool, "nr_hugepages")));
        free(pool);
    }
    record_give(machine, "hugetlb_pools", pools);
    json_decref(names);
}

static double address_limit(void)
{
    struct rlimit whole;
    struct rlimit data;
    if (getrlimit(RLIMIT_AS, &whole) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return NAN;
    const rlim_t limit = whole.rlim_cur < data.rlim_cur ? whole.rlim_cur : data.rlim_cur;
    return limit == RLIM_INFINITY ? (double)NAN : (double)limit;
}

static void read_limits(json_t *machine, const char *meminfo)
{
    const double overcommit = sys_number("/proc/sys/vm", "overcommit_memory");
    record_set_real(machine, "overcommit", overcommit);
    record_set_real(machine, "memory_bytes", field_number(meminfo, "MemTotal"));
    double available = field_number(meminfo, "MemAvailable");
    if (isnan(available) && !sys_root())
        available = (double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    record_set_real(machine, "memory_available_bytes", available);
    if (overcommit == 2)
        record_set_real(machine, "commit_available_bytes",
                        field_number(meminfo, "CommitLimit") -
                            field_number(meminfo, "Committed_AS"));
    const struct cgroup_limits group = cgroup_read();
    record_set_real(machine, "cgroup_limit_bytes", group.memory_bytes);
    record_set_real(machine, "cgroup_available_bytes", group.memory_available_bytes);
    record_set_real(machine, "cpu_quota", group.cpus);
    record_set_real(machine, "address_limit_bytes", address_limit());
}

json_t *machine_read(void)
{
    json_t *machine = json_object();
    for (const struct machine_fact *fact = machine_facts; fact->key; fact++)
        json_object_set_new(machine, fact->key, json_null());
    char *status = sys_read("/proc/self/status");
    char *meminfo = sys_read("/proc/meminfo");
    read_identity(machine);
    read_cpus(machine, status);
    read_nodes(machine);
    read_balloon(machine);
    read_thp(machine, status);
    read_hugetlb(machine, meminfo);
    read_limits(machine, meminfo);
    record_give_text(machine, "mitigation_parameters", mitigations_boot_parameters());
    record_give(machine, "mitigations", mitigations_read());
    free(meminfo);
    free(status);
    return machine;
}

void difference_note(json_t *differences, const char *name, json_t *first, json_t *second)
{
    first = first ? first : json_null();
    second = second ? second : json_null();
    if (!json_equal(first, second))
        json_object_set_new(differences, name, json_pack("[OO]", first, second));
}

json_t *machine_differences(const json_t *first, const json_t *second)
{
    json_t *differences = json_object();
    for (const struct machine_fact *fact = machine_facts; fact->key; fact++) {
        json_t *ours = json_object_get(first, fact->key);
        json_t *theirs = json_object_get(second, fact->key);
        if (fact->drifts)
            continue;
        if (!json_is_object(ours) || !json_is_object(theirs)) {
            difference_note(differences, fact->key, ours, theirs);
            continue;
        }
        json_t *either = json_copy(ours);
        json_object_update(either, theirs);
        const char *field;
        json_t *value;
        json_object_foreach (either, field, value) {
            char *name = text_format("%s.%s", fact->key, field);
            difference_note(differences, name, json_object_get(ours, field),
                            json_object_get(theirs, field));
            free(name);
        }
        json_decref(either);
    }
    return differences;
}
