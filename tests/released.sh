#!/usr/bin/env bash
# The two promises: released names still exist, and released files open whole.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
released=$top_srcdir/tests/released
gemmfault __names >names

kept_names() {
    awk '{ if ($1 == "option") for (i = 3; i <= NF; i++) print $1, $2, $3, $i; else print }' names | sort -u >present
    awk '{ if ($1 == "option") for (i = 3; i <= NF; i++) print $1, $2, $3, $i; else print }' "$released"/names* | sort -u | comm -23 - present | none
}
check "every released name still exists" kept_names
# A trace's inventories and stacks are no rows; they feed its sites.
row_samples() {
    jq -s '.[0].experiment as $usual | [.[0].plan.cases[], .[1:][].cases[]? | .experiment // $usual] as $of |
        map(select(.sample and ($of[.id - 1] | IN("inventory", "stack") | not))) | length' "$1"
}
kept_keys() { jq -r 'paths | map(strings) | join(".")' out | LC_ALL=C sort -u - "$released/withdrawn" | LC_ALL=C comm -13 - "$1" | none; }
while read -r name; do
    check "$name has an upgrade step" grep -qwF "$name" "$top_srcdir/NEWS"
done <"$released/withdrawn"
json report "$released/trace-2.jsonl"
check "a released trace keeps its verdict and its sites" holds '.summary.verdict == "refaults" and .sites[0].line == 3 and .sites[0].blocks == 61'
for file in "$released"/*.jsonl; do
    json report "$file"
    check "the released ${file##*/} opens whole" holds "([.rows[], (.controls // [])[] | .trials] | add) == $(row_samples "$file")"
    [ ! -e "${file%.jsonl}.keys" ] || check "...with every JSON key that it had" kept_keys "${file%.jsonl}.keys"
    for format in text markdown csv svg; do
        gf report "$file" --format $format
        check "...as $format" exited 0
    done
done
finish
