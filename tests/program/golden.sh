#!/usr/bin/env bash
# Traces of format 1 report what they did when they were saved. golden/ has those reports.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

# Prints each path whose value differs. The advice follows fix and tune as they are today.
differences() {
    jq -c --slurpfile now out 'del(.summary.next, .summary.saving_seconds, .summary.saving_seconds_low, .summary.saving_seconds_high, .controls[].id) |
        . as $was | (paths(scalars), paths(. == null or . == false), (paths(arrays) | select(. != []))) as $path |
        [$was, $now[0] | getpath($path) | if type == "array" then length else . end] |
        select(.[0] != .[1] and (map(type) != ["number", "number"] or (.[0] - .[1] | fabs) > 1e-9 * (.[0] | fabs))) | [$path, .]' "$1" 2>&1
}
for golden in "$top_srcdir"/tests/program/golden/*.json; do
    saved=${golden}l
    [ -e "$saved" ] || saved=$top_srcdir/tests/released/${saved##*/}
    json report "$saved"
    check "${saved##*/} reports as it did" none < <(differences "$golden")
    mv out first
    gf report "$saved" "$saved" --save second.jsonl --overwrite
    json report second.jsonl
    check "...and the same from format 2" test "$(head -n 1 second.jsonl | jq .format_version) $(differences first | wc -l)" = '2 0'
done
check "a changed report would be noticed" test "$(differences "$top_srcdir/tests/program/golden/keep.json" | wc -l)" -gt 9
finish
