#!/usr/bin/env bash
# What fix does for the heaps of glibc and for a program's own mappings, by counts.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build ground ground.c -fno-builtin -pthread
before=()

# both CONDITION ARGUMENT...: the arithmetic of what the helper prints `plain` and `fixed`.
both() {
    local plain fixed
    plain=$("${before[@]}" ./ground "${@:2}") && fixed=$("${before[@]}" gemmfault fix -- ./ground "${@:2}") || return
    echo "plain $plain, fixed $fixed"
    (($1))
}

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
check "objects: a loop that trimmed the heap takes under a twentieth of its faults" both 'fixed * 20 < plain' objects
check "...also in a thread's heap" both 'fixed * 20 < plain' objects-in-thread
# A thread that is interrupted at the wrong moment still costs fix the heaps.
in_five_tries() { "$@" || "$@" || "$@" || "$@" || "$@"; }
check "...and after another thread has had it trimmed while it was busy" in_five_tries both 'fixed * 10 < plain' busy
check "...and finds the plain run's zeros" both 'plain > 100000 && fixed >= plain' zeros
check "successors: large blocks beyond a thread's first heap take under a tenth" both 'fixed * 10 < plain' successors
check "...and its scratch block is not cleared each time" both 'fixed <= plain + 10' scratch
check "malloc_trim() gives back blocks and ground" both 'fixed <= plain + 2' asked
gf fix --verbose -- ./ground seldom
check "blocks that are filled only now and then are hardly ever cleared" exited 0 'recycled .* in [1-9] blocks'
check "holes: aligned blocks take no more memory than in the plain run" both 'fixed <= plain + 32 && fixed < 100' holes
check "protection on a heap's block ends where the heap is trimmed" both 'fixed == plain' protected
check "a program's own mallopt() is obeyed" both 'fixed <= plain + 2' trimming
before=(env MALLOC_TRIM_THRESHOLD_=65536)
check "...and so is the user's setting" both 'fixed <= plain + 2' left
before=()
check "...without which the ground stays" both 'fixed > plain + 6' left
build stopped ground.c -fno-builtin -pthread "${counted_clock[@]}" -DSTEP_US=0
attempt gemmfault fix -- timeout 60 ./stopped asked
check "a clock that stands still, as under faketime, does not stop the program" exited 0

with_huge_pages
given "THP is always on" thp_mode madvise
given "there are several NUMA nodes" fails grep -q '[,-]' /sys/devices/system/node/has_memory
given "the kernel has no MADV_COLLAPSE" ./ground collapse
# fix backs off where huge pages are slow to get; recycler_test.c has that.
build ground ground.c -fno-builtin -pthread "${counted_clock[@]}"
check "arrays: many of 80 KB that are filled and kept take under a twentieth of their faults" both 'fixed * 20 < plain' arrays
check "mapped: so do the program's own mappings, after the first" both 'fixed * 20 < plain' mapped
check "...which it can still move" both 'plain == 0 && fixed > 0' moved
for kind in sparse-arrays sparse-mappings stacks unwanted; do
    check "$kind get no huge pages" both 'fixed == 0' $kind
done
finish
