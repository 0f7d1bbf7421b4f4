#!/usr/bin/env bash
# The libraries beneath MPI hear of every page that leaves, under fix and under trace.
# TEST_OPEN_MPI names the prefix of a further Open MPI, such as conda-forge's version 5.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

hears_everything() {
    local wrapper
    for wrapper in '' 'gemmfault fix --' 'gemmfault trace -o report --' \
        'gemmfault trace -o report -- gemmfault fix --' 'gemmfault fix -- gemmfault trace -o report --'; do
        test "$($wrapper ./registered | tee -a out)" = '4 heard' || { echo "That was under '$wrapper'" && return 1; }
    done
}
# listener NAME FILE FLAG...: a library that listens, and a program that knows of nothing behind it.
listener() {
    given "$1 is not installed" test -e "$2"
    : >out
    rm -f registered
    [ -n "$skipping" ] || { build liblistener.so registered.c -shared -fPIC -Wl,-z,defs "${@:3}" &&
        build registered registered.c -fno-builtin -Wl,--no-as-needed -lc -L. -llistener "-Wl,-rpath,$PWD"; }
    check "$1 hears of realloc, free, madvise and munmap" hears_everything
    always
}
listener UCX "$LIB/libucm.so" -DUCX -lucm -lucs
listener libfabric "$LIB/libfabric.a" -DOFI -pthread -Wl,-Bsymbolic -l:libfabric.a -ldl
listener "Open MPI" "$LIB/libopen-pal.so" -DOPAL -lopen-pal
other=${TEST_OPEN_MPI:-/nonexistent}/lib
listener "\$TEST_OPEN_MPI" "$other/libopen-pal.so" -DOPAL "-L$other" "-Wl,-rpath,$other" -lopen-pal
finish
