#!/usr/bin/env bash
# What the BLAS hooks do to an output under fix.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build client client.c -pthread -l:libblas.so.3 || build client client.c -pthread -l:libopenblas.so.0
build guarded guarded.c -l:libopenblas.so.0

# fixed KIND [OPTION...]
fixed() { gf fix --verbose "${@:2}" -- ./client into "$1"; }
given "fix holds back on several NUMA nodes" fails grep -q '[,-]' /sys/devices/system/node/has_memory
for kind in fresh read read-huge small; do
    fixed $kind
    check "fix prepares $kind memory, and keeps errno" exited 0 ' 1 prepared'
done
check "...and respects MADV_NOHUGEPAGE" test "$(cat out)" = 0 -a "$(grep -c ' 0 advised' err)" = 1
for kind in resident shared file beta0 empty; do
    fixed $kind
    check "fix leaves $kind alone" exited 0 ' 0 prepared'
done
fixed fresh --min-size 1G
check "...and what is below --min-size" exited 0 ' 0 prepared'
gf fix --verbose -- ./client again
check "an output that was resident and is fresh again is prepared again" exited 0 '6 large outputs, 2 prepared'
./client into invalid >plain 2>&1
gemmfault fix --when always -- ./client into invalid >printed 2>&1
check "an invalid call meets the library's own complaint" cmp plain printed
fixed beta0 --prefault touch
check "an explicit method acts with beta 0 too" exited 0 ' 1 prepared'
attempt env LD_PRELOAD="$builddir/libgemmfault.so" GEMMFAULT_VERBOSE=1 GEMMFAULT_PREFAULT=' Populate' ./client into beta0
check "a bare LD_PRELOAD works through variables" exited 0 ' 1 prepared'
attempt env LD_PRELOAD="$builddir/libgemmfault.so" GEMMFAULT_PREFAULT=memset ./client into fresh
check "...and memset is refused" exited 0 'GEMMFAULT_PREFAULT takes'
traced -- gemmfault fix --huge system --prefault populate -- ./client into small
check "a prepared output faults once a page, not twice" holds ".rows[0].total_faults * $PAGE / 8388608 | near(1; 0.1)"
with_huge_pages
fixed fresh
check "a prepared output has huge pages" test "$(cat out)" -ge 6144
given "THP is always on" thp_mode madvise
gf fix -- ./client wide
check "a wide leading dimension does not inflate memory" test "$(cat out)" -lt $(($(./client wide) + 2048))
gf fix -- ./client triangle
check "nor does the triangle that syrk leaves alone" test "$(cat out)" -lt $(($(./client triangle) * 11 / 10))
for size in 9 64; do
    gf fix --verbose -- ./client remap $size
    check "a mapping of $size MiB that holds an output can still be remapped" exited 0 ' 1 prepared, 0 advised'
    gf fix --verbose --huge yes -- ./client remap $size
    check "...also once advice has split it" exited 0 ' 1 advised'
done
# There is no advice while smaps is slow to read.
build counted client.c -pthread -l:libopenblas.so.0 "${counted_clock[@]}"
OPENBLAS_NUM_THREADS=1 gf fix --huge yes --prefault none -- ./counted splits
check "the mappings that advice splits are capped" test "$(cat out)" -gt 500 -a "$(cat out)" -lt 1200
always

given "fewer than two CPUs" test "$(nproc)" -ge 2
unsanitized
build spy.so thread_spy.c -shared -fPIC -ldl
given "BLIS is not installed" test -e "$LIB/blis-pthread/libblas.so.3"
for variable in BLIS_NUM_THREADS OMP_NUM_THREADS BLIS_IC_NT; do
    attempt env LD_LIBRARY_PATH="$LIB/blis-pthread" LD_PRELOAD=./spy.so $variable=3 gemmfault fix --prefault parallel -- ./client into fresh
    check "BLIS as libblas.so.3 is prefaulted with the threads of $variable" test "$(grep -c 'a helper' err)" = 2
done
given "the OpenMP OpenBLAS is not installed" test -e "$LIB/openblas-openmp/libblas.so.3"
attempt env LD_LIBRARY_PATH="$LIB/openblas-openmp" LD_PRELOAD=./spy.so OMP_PROC_BIND=true gemmfault fix --prefault parallel -- ./client into fresh
check "under OMP_PROC_BIND the helpers get the job's other CPUs" grep -q "on $(($(nproc) - 1)) other" err
always

./guarded >plain
for method in touch populate parallel; do
    gf fix --prefault $method --min-size 0 --verbose -- ./guarded
    check "200 seeded calls under $method: every byte as in the plain run" cmp plain out
    check "...and most were prepared" exited 0 ' 1[0-9][0-9] prepared'
done
finish
