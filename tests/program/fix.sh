#!/usr/bin/env bash
# The options of fix, and the line with which it ends.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build blocks blocks.c -pthread -ldl

says() {
    gf fix --verbose "${@:2}"
    check "it says: $1" test "$(tail -n 1 err | grep -cE -- "^gemmfault: $1")" = 1
}
recycles() { [ "$("$@" ./blocks faults malloc 6)" -lt $((2 * 33 * 1048576 / PAGE)) ]; }
for line in '--when certain' '--huge system' '--prefault none'; do
    # shellcheck disable=SC2086 # Two words.
    check "fix $line recycles too" recycles gemmfault fix $line --
done
check "so does fix with a variable of the prefault" recycles env GEMMFAULT_PREFAULT=touch gemmfault fix --
check "fix --recycle no does not" fails recycles gemmfault fix --recycle no --
check "nor a bare LD_PRELOAD of the released library" fails recycles env LD_PRELOAD="$builddir/libgemmfault.so"
check "--recycle no holds inside another fix" fails recycles gemmfault fix -- gemmfault fix --recycle no --
check "--recycle overrides its variable" recycles env GEMMFAULT_RECYCLE=no gemmfault fix --recycle YES --
check "the recycler works when loaded alone" recycles env LD_PRELOAD="$builddir/libgemmfault-recycle.so"
gf fix --print-env --headroom 1G -- touch ran
check "--print-env runs nothing" test ! -e ran -a "$(grep -c '^export GEMMFAULT_HEADROOM=1073741824$' out)" = 1
# shellcheck disable=SC2016 # For the inner shell.
check "...and its lines do the same" recycles sh -c 'eval "$(gemmfault fix --print-env)"; exec "$@"' -
refuses 125 'as in 25%' fix --headroom 12,5% -- true
refuses 125 'for recycling, which is off' fix --headroom 1G --recycle no -- true
attempt env GEMMFAULT_HEADROOM=lots gemmfault fix -- true
check "a bad variable is named, and the program runs" exited 0 'GEMMFAULT_HEADROOM takes'

says 'recycled 297 MiB in 9 blocks; prefaulted nothing' -- ./blocks faults malloc 10
says 'recycled 594 MiB in 18 blocks' -- sh -c './blocks faults malloc 10; ./blocks faults malloc 10'
says 'recycled nothing, as no memory that malloc gave back' -- true
says 'recycled nothing, as most large blocks were hardly written' -- ./blocks tables sparse 0
says 'recycled nothing, as no kept block fitted' -- ./blocks faults malloc 1
says 'recycled nothing, as the headroom' --headroom 0 -- ./blocks faults malloc 3
says 'recycled nothing, as recycling is off' --recycle no -- true
build client client.c -pthread -l:libopenblas.so.0
says '.*; prefaulted 1 BLAS output$' --when always --recycle yes -- ./client into fresh
given "there is no static libc" build static awkward.c -pthread -static
says 'did nothing: .*static' -- ./static
always
gf fix -- ./blocks faults malloc 3
check "into a file it says nothing" test "$status" = 0 -a ! -s err
given "script is not installed" command -v script
attempt script -qec 'gemmfault fix -- ./blocks faults malloc 3' /dev/null </dev/null
check "on a terminal it says one line" test "$(grep -c gemmfault: out) $(grep -c 'recycled 66.* 2 blocks' out)" = '1 1'
always

unsanitized
json sweep --alloc malloc -T d -s 2100 -k 1 -t 1 --huge no --preload none,recycle --trials 1 -r 4
check "sweep takes it as a --preload" holds '.rows[0].faults > 100 * (.rows[1].faults + 1) and (.rows[1].malloc_path | test("recycle"))'
json contend --alloc malloc --bytes 1M --callers 2 --preload recycle --trials 1 --seconds 0.01
check "so does contend" row '.malloc_path | test("recycle")'
json tune --yes --candidates fix,recycle --trials 1 --margin 1000 -- ./blocks faults malloc 21
check "tune has it as a candidate, and within fix" holds '.rows[1].faults > 10 * ([.rows[2, 3].faults] | max) and [.rows[2, 3].status] == ["ok", "ok"]'
finish
