#!/usr/bin/env bash
# The two promises: released names still exist, and released files open whole.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
released=$top_srcdir/tests/released
{
    gemmfault __names
    sed -nE 's/^static .* (gemmfault_[a-z_]+)\(.*/function \1/p' "$top_srcdir/include/gemmfault.h"
    nm -D --defined-only "$builddir/libgemmfault-sites.so" | sed -n 's/.* T \(gemmfault_observe\)/function \1/p'
    for library in "$builddir"/libgemmfault*.so; do
        echo "library ${library##*/}"
        grep -aoE 'GEMMFAULT_[A-Z_]+' "$library" | sed "s/^/variable ${library##*/} /"
    done
} >names

kept_names() {
    awk '{ if ($1 == "option") for (i = 3; i <= NF; i++) print $1, $2, $3, $i; else print }' names | sort -u >present
    awk '{ if ($1 == "option") for (i = 3; i <= NF; i++) print $1, $2, $3, $i; else print }' "$released"/names* | sort -u | comm -23 - present | none
}
check "every released name still exists" kept_names
# A trace's inventories and stacks are no rows; they feed its sites.
row_samples() {
    jq -s 'if .[0].format_version == 2 then map(select(.type == "call" or .type == "run")) | length else .[0].experiment as $usual | [.[0].plan.cases[], .[1:][].cases[]? | .experiment // $usual] as $of |
        map(select(.sample and ($of[.id - 1] | IN("inventory", "stack") | not))) | length end' "$1"
}
kept_keys() { jq -r 'paths | map(strings) | join(".")' out | LC_ALL=C sort -u - "$released/withdrawn" | LC_ALL=C comm -13 - "$1" | none; }
while read -r name; do
    check "$name has an upgrade step" grep -qwF "$name" "$top_srcdir/NEWS"
done <"$released/withdrawn"
json report "$released/trace-2.jsonl"
check "a released trace keeps its verdict and its sites" holds '.summary.verdict == "refaults" and .sites[0].line == 3 and .sites[0].blocks == 61'
json report "$released/trace-3.jsonl"
check "one of format 2 keeps its lines, regions and processes too" holds '(.sites[0] | .source == "c = a @ b" and .call == "operator@" and .blocks == 8) and .regions[0].entries == 8 and (.processes | length) == 1'
json compare "$released"/trace-{2,3}.jsonl
check "two traces compare with every JSON key that they had" kept_keys "$released/compare-traces.keys"
for file in "$released"/*.jsonl; do
    json report "$file"
    check "the released ${file##*/} opens whole" holds "([.rows[], (.controls // [])[] | .trials] | add) == $(row_samples "$file")"
    [ ! -e "${file%.jsonl}.keys" ] || check "...with every JSON key that it had" kept_keys "${file%.jsonl}.keys"
    for format in text markdown csv svg html; do
        gf report "$file" --format $format
        check "...as $format" exited 0
    done
done

# Batch scripts preload the libraries by name, and one at a time.
build blocks blocks.c -pthread -ldl
build client client.c -pthread -l:libopenblas.so.0
alone() { attempt env LD_PRELOAD="$builddir/$1" GEMMFAULT_VERBOSE=1 "${@:2}"; }
faults_are() { test "$status $(($(cat out) / (33 * 1048576 / PAGE)))" = "0 $1"; }
for library in libgemmfault.so libgemmfault-sites.so; do
    alone $library ./blocks faults malloc 5
    check "$library alone leaves malloc as it is" faults_are 5
done
given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
alone libgemmfault-recycle.so ./blocks faults malloc 5
check "libgemmfault-recycle.so alone recycles" faults_are 1
always
given "it holds back on several NUMA nodes" fails grep -q '[,-]' /sys/devices/system/node/has_memory
alone libgemmfault.so ./client into fresh
check "libgemmfault.so alone prepares an output that is added to" exited 0 ' 1 prepared'
alone libgemmfault.so ./client into beta0
check "...and no other" exited 0 ' 0 prepared'
finish
