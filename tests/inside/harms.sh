#!/usr/bin/env bash
# Programs that a recycler could harm do as in the plain run.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build harms harms.c -fno-builtin -pthread -ldl -Wl,-z,now
before=()

# both CONDITION ARGUMENT...: the arithmetic of what the helper prints `plain` and `fixed`.
both() {
    local plain fixed
    plain=$("${before[@]}" ./harms "${@:2}") && fixed=$("${before[@]}" gemmfault fix -- ./harms "${@:2}") || return
    echo "plain $plain, fixed $fixed"
    (($1))
}
within_headroom='fixed <= plain + (plain / 4 > 32 ? plain / 4 : 32)'
peaks() {
    for kind in grown regrown after-dense unfilled scattered; do
        check "$1'$kind' is within the headroom" both "$within_headroom" peak $kind
    done
}

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
peaks ''
check "so is a JIT beside thousands of blocks" both "$within_headroom" protections
gf fix --verbose -- ./harms peak copied
check "a realloc of a nearly empty block is no reason to clear or copy again and again" exited 0 'recycled (nothing|.* in [1-5] blocks?;)'

for kind in mlock mprotect dontfork wipeonfork dontdump nohugepage sequential posix_madvise mbind shared; do
    ./harms setting $kind >plain
    refused=$skipping
    given "the kernel refuses $kind" grep -q '^set 0 ' plain
    gf fix --verbose -- ./harms setting $kind
    check "$kind on a block ends at free" test "$(cat out)" = "$(cat plain)" -a "$(grep -c 'recycled [0-9]' err)" = 1
    skipping=$refused
done

given "there is no setarch" setarch --uname-2.6 true
before=(setarch --uname-2.6)
check "before Linux 5.18, no marked page is handed out" both 'fixed == 0' marks
peaks 'there too, '
before=()
always

with_huge_pages
given "namespaces are not allowed here" unshare -rm true
echo $((512 << 20)) >size
# shellcheck disable=SC2016 # For the inner shell.
before=(unshare -rm sh -c 'mount --bind size /sys/kernel/mm/transparent_hugepage/hpage_pmd_size && exec "$@"' -)
check "with huge pages of 512 MiB, an unfilled block is within the headroom" both "$within_headroom" peak unfilled
before=()
always

for wrapper in 'fix --verbose' 'trace -o report'; do
    for mode in handler stack; do
        # shellcheck disable=SC2086 # Several words.
        gf $wrapper -- ./harms $mode
        check "${wrapper%% *}: '$mode' ends well" test "$status $(cat out)" = '0 ok'
    done
done
given "there is too little memory for 150 threads" awk '/^MemAvailable/ { exit $2 < 7000000 }' /proc/meminfo
gf fix -- ./harms crowd
check "150 threads end well" printed ok
traced -- ./harms crowd
check "...and trace follows them to the end" holds '([.sites[].blocks] | add) > 200 and .warnings == []'
always

unsanitized
echo 'char space[400 << 20];' | $CC -shared -fPIC -x c -o large.so -
attempt bash -c "ulimit -v $((420 * 1024)); exec gemmfault fix --verbose -- ./harms load ./large.so"
check "a library that only just fits under ulimit -v is loaded" printed ok
finish
