#!/usr/bin/env bash
# fix's recycler, by counts: what it saves, what it may cost, and what it leaves as it was.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build blocks blocks.c -pthread -ldl
options=()

# both CONDITION ARGUMENT...: the arithmetic of what the helper prints `plain` and `fixed`.
both() {
    local plain fixed
    plain=$(./blocks "${@:2}") && fixed=$(gemmfault fix "${options[@]}" -- ./blocks "${@:2}") || return
    echo "plain $plain, fixed $fixed"
    (($1))
}
# saves KIND ROUNDS: the plain run faults alike in every round, so a tenth of them will do.
saves() {
    local plain fixed
    plain=$(./blocks faults "$1" $(($2 / 10))) && fixed=$(gemmfault fix -- ./blocks faults "$@") || return
    echo "plain $plain in a tenth of the rounds, fixed $fixed"
    ((fixed * 20 < plain * 10))
}
within_headroom='fixed <= plain + (plain / 4 > 32 ? plain / 4 : 32)'

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
for kind in malloc calloc aligned valloc realloc threads; do
    check "a loop of $kind takes under a twentieth of its faults" saves $kind 50
done
check "so does one of heap blocks" saves heap 300
check "...and one that writes only zeros" saves zeros 100
gf fix --verbose -- "$builddir/examples/heat"
check "...also in large blocks, as the heat solver does" exited 0 'recycled .* in (6[4-9]|7[0-9]) blocks'
# How many blocks such threads miss is up to the scheduler.
check "threads that do not take turns take under a third" both 'fixed * 3 < plain' faults at-once 25
for kind in reused churn; do
    gf fix --verbose -- ./blocks faults $kind 400
    check "$kind: a heap that does not refault is left alone" exited 0 'recycled nothing'
done
check "thousands of blocks take few more mappings" both 'fixed <= plain + 40' mappings many 4000
given "on several NUMA nodes only equal sizes are recycled" fails grep -q '[,-]' /sys/devices/system/node/has_memory
for kind in growing shrinking mixed; do
    check "so does one of $kind sizes" both 'fixed * 20 < plain' faults $kind 80
    check "...within the headroom" both "$within_headroom" peak $kind 13
done
check "memory is flat over ten times the run" test "$(gemmfault fix -- ./blocks peak mixed 400)" -le $(($(gemmfault fix -- ./blocks peak mixed 40) + 2))
always
cat >new.cpp <<'END'
#include <cstdio>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <vector>
struct alignas(128) Line { char bytes[128] = {1}; };
int main() {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int i = 0; i < 30; i++) { std::vector<double> plain(5000000, i); std::vector<Line> aligned(300000); }
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    std::printf("%ld\n", usage.ru_minflt);
}
END
given "there is no C++ compiler" g++ -std=c++17 -O1 -fno-allocation-dce -o new new.cpp
gf fix -- ./new
check "and one of C++'s new, aligned or not" test "$(($(cat out) * 20))" -lt "$(./new)"
always

check "sparse tables stay small" both 'fixed <= plain + 2' tables sparse 0
check "...also when they are read throughout" both 'fixed <= plain + 2' tables read 0
check "...and take over at most one block from dense ones" both 'fixed <= plain + 8' tables after-dense 0
for kind in malloc calloc; do
    for size in 3 40; do
        check "empty blocks of $size MiB from $kind, kept between dense ones: within the headroom" both "$within_headroom" hoard $kind $size
    done
done
for blocks in 4 400; do
    for kind in small mapping remapping larger later; do
        check "$blocks blocks, then memory that is '$kind': within the headroom" both "$within_headroom" 'then' $kind $blocks
    done
    check "$blocks idle blocks are mostly left for the kernel to take" both 'fixed <= plain + 68' idle - $blocks
done
check "a block that serves a much smaller one gives up the rest" both "$within_headroom" 'then' beside 1
for kind in fork vfork spawn system; do
    check "a child by $kind finds the memory given back" both 'fixed <= plain + 8' child $kind 4
done
check "...but a little stays, for a loop that starts children" both 'fixed < plain + 1000' faults spawning 20
check "a block that is filled only after its forerunner is freed" both "$within_headroom" replace - 0
options=(--headroom 8M)
check "--headroom SIZE is a tighter bound" both 'fixed <= plain + 8' 'then' small 400
options=(--headroom ' 100 % ')
check "--headroom N% a looser one" both 'fixed > plain + 60 && fixed <= 2 * plain' 'then' small 4
options=(--headroom 0)
check "--headroom 0 keeps nothing" both 'fixed > plain * 9 / 10' faults malloc 5
options=()

unsanitized
limited() { (ulimit "$1" $(($2 * 1024)) && both "${@:3}"); }
for kind in small mapping remapping larger; do
    check "under ulimit -v, '$kind' still fits" limited -v 345 "$within_headroom" 'then' $kind 4
done
check "so does a thread's stack" limited -v 990 'fixed == plain' odd thread 0
check "and under ulimit -d" limited -d 335 "$within_headroom" 'then' mapping 4
check "a limit with room to spare does not stop recycling" limited -v 1000 'fixed * 20 < plain' faults malloc 30
always

check "refusals are the allocator's own" both 'plain == 1 && fixed == 1' odd refusals 0
for kind in bypass guard dontfork; do
    check "after a $kind, blocks are sound, and at the same place in their page" both 'fixed == plain' odd $kind 0
done
for seed in 1 2; do
    gf fix --verbose -- ./blocks model $seed 1200
    check "seed $seed: six threads, with forks, keep every block's contents" test "$(cat out) $(grep -c 'recycled .* in [0-9][0-9][0-9]* blocks' err)" = '1 1'
done
for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
    given "$allocator is not installed" test -e "$LIB/$allocator"
    gf fix --verbose -- sh -c "LD_PRELOAD=\$LD_PRELOAD:$allocator exec ./blocks model 3 400"
    check "the same in front of $allocator" test "$(cat out) $(grep -c "malloc is not glibc's" err)" = '1 1'
    always
done
build layered.so layered_malloc.c -shared -fPIC -fno-builtin -ldl
gf fix --verbose -- sh -c "LD_PRELOAD=\$LD_PRELOAD:./layered.so exec ./blocks model 3 400"
check "...and of an allocator whose functions call one another" test "$(cat out) $(grep -c "malloc is not glibc's" err)" = '1 1'

with_huge_pages
given "THP is always on" thp_mode madvise
given "on several NUMA nodes no advice is given" fails grep -q '[,-]' /sys/devices/system/node/has_memory
check "once a block is seen filled, the next get huge pages" both 'plain == 0 && fixed > 0' huge whole 0
check "...and not otherwise" both 'fixed == 0' huge start 0
check "...nor where the program wants none" both 'fixed == 0' huge unwanted 0
check "a mapping that advice has split leaves no errno when it grows" both 'fixed == plain' odd regrown 0
always

readelf -d "$builddir/libgemmfault-recycle.so" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' >needed
check "the recycler needs libc alone" test "$(grep -vE '^(libdl|libpthread|librt|ld-linux)' needed)" = libc.so.6
finish
