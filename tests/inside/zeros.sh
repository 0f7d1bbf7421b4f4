#!/usr/bin/env bash
# Wherever the plain run finds zeros in a large block, so does a run under fix.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build zeros zeros.c -pthread -fno-builtin

# Prints how many blocks were zeros in the plain run and are not in the last attempt.
lost() { paste -d '' plain out | grep -c 0x; }
as_plain() {
    echo "zeros in the plain run: $(grep -c 0 plain); lost: $(lost)"
    exited 0 'recycled .* in [0-9]{3,} blocks' &&
        test "$(wc -l <plain)" = "$(wc -l <out)" -a "$(grep -c 0 plain)" -gt 200 -a "$(lost)" = 0
}

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
for seed in ${TEST_SEEDS:-1 2 3}; do
    ./zeros "$seed" >plain
    gf fix --verbose -- ./zeros "$seed"
    check "seed $seed: threads and forks find the plain run's zeros" as_plain
done
gf fix --verbose --headroom 8M -- ./zeros "$seed"
check "...also with a small headroom" as_plain
gf fix --verbose --clear no -- ./zeros "$seed"
check "--clear no loses some, so this test can tell" test "$status" = 0 -a "$(lost)" -gt 20
echo '#include <dlfcn.h>
__attribute__((constructor)) static void load(void) { dlopen(LATE, RTLD_NOW | RTLD_GLOBAL); }' |
    $CC -x c -shared -fPIC -o loads.so -DLATE="\"$builddir/libgemmfault-late.so\"" - -ldl
gf fix --verbose -- env LD_PRELOAD=./loads.so ./zeros "$seed"
check "...and if the recycler is loaded late" test "$status $(wc -l <out) $(lost)" = "0 $(wc -l <plain) 0"
gf fix --verbose --clear no -- env LD_PRELOAD=./loads.so ./zeros "$seed"
check "...where it does recycle" test "$status" = 0 -a "$(lost)" -gt 20
given "there is no setarch" setarch --uname-2.6 true
gf fix --verbose -- setarch --uname-2.6 ./zeros "$seed"
check "...and on a kernel that calls itself old" as_plain
always

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
MALLOC_TRIM_THRESHOLD_=65536 ./zeros 4 >plain
MALLOC_TRIM_THRESHOLD_=65536 gf fix --verbose -- ./zeros 4
check "the same where the user has fixed glibc's thresholds" as_plain
build unseen unseen.c -pthread -fno-builtin -ldl
build plugin.so unseen.c -DPLUGIN -shared -fPIC -fno-builtin
build constructed unseen.c -pthread -fno-builtin -ldl -Wl,--no-as-needed ./plugin.so
# no_more PROGRAM WAY FUNCTION: of the bytes that are not zero, than in the plain run.
no_more() {
    local plain fixed
    plain=$("$@") && fixed=$(gemmfault fix -- "$@") && echo "plain $plain, fixed $fixed" && ((fixed <= plain))
}
for function in calloc malloc; do
    check "$function in a heap that a thread takes over" no_more ./unseen threads $function
    check "$function after a malloc that was looked up in libc" no_more ./unseen malloc $function
done
check "calloc in a heap that was full" no_more ./unseen overflow calloc
check "calloc after pvalloc" no_more ./unseen pvalloc calloc
check "malloc in a deep-bound library" no_more ./unseen deep-bound malloc
check "calloc after a library's constructor has used the heap" no_more ./constructed constructor calloc
check "calloc after blocks that fix never saw" no_more ./unseen __libc_malloc calloc
given "there is no Fortran compiler" gfortran -O1 -o unwritten "$top_srcdir/tests/helpers/unwritten.f90"
gf fix --verbose -- ./unwritten
check "a Fortran program that adds to new arrays prints the plain run's sums" cmp out <(./unwritten 2>&1)
check "...though its blocks are recycled" exited 0 'recycled .* in [0-9]{3} blocks'
GEMMFAULT_CLEAR=no gf fix -- ./unwritten
check "...and other sums with GEMMFAULT_CLEAR=no" fails cmp out <(./unwritten 2>&1)
finish
