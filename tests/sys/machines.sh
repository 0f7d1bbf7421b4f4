#!/usr/bin/env bash
# Saved /proc and /sys trees: those of the guests of `make check-vm`, and variations on them.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
machines=$top_srcdir/tests/sys/machines

json info --sysroot "$machines/two-nodes"
check "two nodes, THP always, a hugetlb pool" holds '.machine | .numa_nodes == 2 and .numa_cpus == {"0": "0-1", "1": "2-3"} and .cpus_usable == 4
    and .thp_enabled == "always" and .hugetlb_available_bytes == 33554432 and (.kernel | test("^6\\.1\\.")) and (.mitigations.meltdown | test("PTI"))'
json sweep --dry-run --sysroot "$machines/two-nodes" --huge hugetlb -r 1 -s 512,2048
check "the pool's size decides what fits" holds '[.rows[].status] == ["ok", "unsupported"]'
refuses 3 'the node has' --sysroot "$machines/two-nodes" --numa node:1 -s 6000 -r 1

cp -r "$machines/two-nodes" gigantic && chmod -R u+w gigantic
sed -i 's/^Hugepagesize:.*/Hugepagesize: 1048576 kB/' gigantic/proc/meminfo
json sweep --dry-run --sysroot gigantic --huge yes,hugetlb -r 1 -s 512
check "hugetlb pages have a size of their own" holds '.rows[0].memory_bytes < 1e8 and .rows[1].memory_bytes > 2e9'

json info --sysroot "$machines/limited"
check "cgroup v2 limits are inherited from a parent" holds '.machine | .cgroup_limit_bytes == 134217728 and .cpu_quota == 1.5 and .cgroup_available_bytes < 134217728'
check "THP never makes huge pages unavailable" holds 'any(.rows[]; .feature == "huge-pages" and (.reason | test("never")))'
refuses 3 "cgroup's limit" --sysroot "$machines/limited"
once --sysroot "$machines/limited" -s 32 -t 2
check "threads beyond the quota are warned of" warned oversubscribed
refuses 3 'strict overcommit' --sysroot "$machines/strict"
refuses 2 'no saved tree' info --sysroot .

cp -r "$machines/two-nodes" other && chmod -R u+w other
mkdir -p other/sys/fs/cgroup/{memory,cpu}
printf '4:memory:/docker/hidden\n3:cpu,cpuacct:/docker/hidden\n' >other/proc/self/cgroup
(cd other/sys/fs/cgroup && echo 1000000 >memory/memory.limit_in_bytes && echo 900000 >memory/memory.usage_in_bytes &&
    printf 'total_inactive_file 300000\ntotal_active_file 0\n' >memory/memory.stat && echo 50000 >cpu/cpu.cfs_quota_us && echo 100000 >cpu/cpu.cfs_period_us)
echo 'KernelPageSize: 64 kB' >other/proc/self/smaps
printf 'processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n' >other/proc/cpuinfo
echo 'root=secret mitigations=off pti=off' >other/proc/cmdline
json info --sysroot other
check "cgroup v1 in a container, with page cache counted as free" holds '.machine | .cgroup_available_bytes == 400000 and .cpu_quota == 0.5'
check "arm64 with 64 KiB pages" holds '.machine | .page_bytes == 65536 and (.cpu | test("0xd0c"))'
check "only boot parameters that matter are told" holds '.machine.mitigation_parameters == "mitigations=off pti=off"'

"$top_srcdir/scripts/snapshot" here
stable='.machine | del(.sysroot, .host, .libc, .architecture, .mitigation_parameters) | with_entries(select(.key | test("available") | not))'
check "a snapshot of this machine reads as the machine does" diff <(gemmfault info --format json | jq "$stable") <(gemmfault info --sysroot here --format json | jq "$stable")
finish
