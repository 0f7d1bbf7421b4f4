#!/usr/bin/env bash
# fix and trace under seccomp filters, in namespaces, under limits and with an older libc.
# TEST_OLD_LIBC names the folder of an older glibc, such as lib64 of conda-forge's sysroot.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build blocks blocks.c -pthread -ldl
build filter filter.c -fno-builtin
loop=(./blocks faults malloc 10)
said() { tr '\n' ' ' <err | grep -qE -- "$1"; }
recycled() { exited 0 && said 'recycled [0-9]+ MiB'; }
unobserved() { holds "any(.warnings[]; .code == \"unobserved\" and (.message | test(\"$1\")))"; }
ulimit -c 0

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
given "there are no seccomp filters here" ./filter refuse reboot true
for call in mincore process_vm_readv msync shmat sysinfo; do
    attempt ./filter kill $call gemmfault fix --verbose -- "${loop[@]}"
    check "a filter that kills for $call: fix says so, and runs the program" exited 0 'left as it is, because a seccomp filter'
    gf fix -- ./filter kill $call "${loop[@]}"
    check "...and it runs if a launcher adds that filter" exited 0
    gf trace -- ./filter kill $call "${loop[@]}"
    check "...also under trace, which says what it missed" exited 0 'unobserved: .*seccomp filter'
    attempt ./filter kill $call env LD_PRELOAD="$builddir/libgemmfault-recycle.so:$builddir/libgemmfault.so" "${loop[@]}"
    check "...and with a bare LD_PRELOAD" exited 0
done
attempt ./filter kill mincore gemmfault trace -- touch ran
check "trace refuses such a filter before the program starts" test "$status" = 125 -a ! -e ran -a "$(grep -c seccomp err)" = 1
attempt ./filter kill reboot gemmfault fix --verbose -- "${loop[@]}"
check "a filter that spares the libraries' calls does not stop fix" recycled
# shellcheck disable=SC2016 # For the inner shell.
attempt ./filter kill reboot sh -c 'eval "$(gemmfault fix --print-env)"; exec "$@"' - "${loop[@]}"
check "...or the lines of --print-env" test "$(cat out)" -lt $(($("${loop[@]}" || echo 0) / 3))
for command in 'fix --verbose' 'trace -o report'; do
    # shellcheck disable=SC2086 # Several words.
    gf $command -- ./filter only -
    check "$command: a program may confine itself to the calls of its plain run" test "$status $(cat out)" = '0 ok'
    check "...and that is told" said 'added a seccomp filter'
done
given "namespaces are not allowed here" unshare -rpf --mount-proc true
# shellcheck disable=SC2016 # For the inner shell.
attempt unshare -rpf --mount-proc ./filter refuse reboot sh -c 'LD_PRELOAD=$0 "$@"; true' "$builddir/libgemmfault-recycle.so" "${loop[@]}"
check "a container's own filter does not stop a bare LD_PRELOAD" test "$(cat out)" -lt $(($("${loop[@]}" || echo 0) / 3))
always

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
given "namespaces are not allowed here" unshare -rpf --mount-proc true
gf fix --verbose -- unshare -rpf --mount-proc "${loop[@]}"
check "fix counts inside user and PID namespaces" recycled
check "...and misses nothing" fails said 'not the whole run'
traced -- unshare -rpf --mount-proc "${loop[@]}"
check "trace sees inside them" holds '.sites[0].blocks == 10 and all(.warnings[]; .code != "unobserved")'
always
gf fix --verbose -- env -i "${loop[@]}"
check "fix says that it lost a program to env -i" said '1 of the 2 programs .* env -i'
traced -- env -i "${loop[@]}"
check "so does trace" unobserved '1 of the 2 programs'
PATH=/nonexistent:$PATH traced -- sh -c 'env true; ./absent; env ./absent; true'
check "a program that could not be started was not missed" fails unobserved .
given "only root can change user" test "$(id -u)" = 0
mkdir -m 755 public
chmod 755 .
cp "$builddir"/{gemmfault,libgemmfault*.so} public/
attempt public/gemmfault trace -- setpriv --reuid 65534 true
check "trace of a program that changes user names that" exited 0 'unobserved: .*change of user'
attempt public/gemmfault fix --verbose -- setpriv --reuid 65534 true
check "so does fix" said 'not the whole run: .*change of user'
always
attempt bash -c 'ulimit -f 1000; exec gemmfault trace -- true'
check "a small ulimit -f does not stop a trace" exited 0

unsanitized
least=$(./blocks space malloc 2)
for command in 'fix --verbose' 'trace --format json -o trace.json'; do
    # shellcheck disable=SC2086 # Several words.
    attempt bash -c "ulimit -v $(((least + 5) * 1024)); exec gemmfault \"\$@\"" - $command -- ./blocks space malloc 6
    check "${command%% *} fits 5 MiB above the address space of the plain run" exited 0
done
check "...and still finds the site" jq -e '.sites[0].blocks == 6' trace.json
always

given "this is not glibc" getconf GNU_LIBC_VERSION
objdump -T "$builddir"/libgemmfault{,-recycle,-sites}.so | grep -oE 'GLIBC_[0-9.]+' | cat - <(echo GLIBC_2.17) | sort -uV >versions
check "the libraries ask for no glibc after 2.17" test "$(tail -n 1 versions)" = GLIBC_2.17 -a "$(wc -l <versions)" -ge 1
given "TEST_OLD_LIBC is not set" test -n "${TEST_OLD_LIBC:-}"
old=${TEST_OLD_LIBC:-.}
gf fix --verbose -- "$old"/ld-*.so --library-path "$old" "$old/../usr/bin/getconf" GNU_LIBC_VERSION
check "a program starts under \$TEST_OLD_LIBC, and is counted" test "$status $(grep -c . out) $(grep -c 'not the whole\|not found\|did not load' err)" = '0 1 0'
always
finish
