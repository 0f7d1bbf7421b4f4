#!/usr/bin/env bash
# compare, on runs whose times and machines are constructed.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

gemmfault sweep -s 32 -r 2 -t 1 -k 1,2 --trials 8 --save real.jsonl >/dev/null 2>&1
serial=0
# forge FILE MS [MITIGATION...]: a run with that time in both rows, and those mitigations off.
forge() {
    serial=$((serial + 1))
    jq -c --argjson ms "$2" --argjson serial $serial --arg off "${*:3}" '
        if .machine then .plan.settings.seed = $serial | .machine.architecture = "x86_64"
            | .machine.mitigations = ("meltdown spectre_v1 spectre_v2 retbleed mds" | split(" ")
                | map(. as $name | {(.): (if any($off | split(" ")[]; . == $name) then "Vulnerable" else "Mitigation: on" end)}) | add)
        else .sample.ms = $ms * (1 + (.round - 3.5 + $serial % 3) / 500) end' real.jsonl >"$1"
}
everything=(meltdown spectre_v1 spectre_v2 retbleed mds)
forge off 10 "${everything[@]}"
forge off2 10 "${everything[@]}"
forge on 13
forge on2 13

json compare off on
check "rows are joined, with a ratio and a verdict" holds '[.rows[] | [.k, .source, .verdict]] == [[1,"off",null],[1,"on","slower"],[2,"off",null],[2,"on","slower"]] and (.rows[1].speedup | near(10 / 13; 0.01))'
check "one file a side is warned of" warned single-run
check "the machines' differences are listed" holds 'any(.differences[]; .key == "mitigations.meltdown" and .baseline == "Vulnerable")'
gf compare off on
check "text has both times in a line" printed ' 10[.0-9]* +1[23][.0-9]* .*slower'
check "...and fits" fits
json compare off off2 --vs on on2
check "several files a side" holds '.rows[1].runs == 2 and .rows[1].gemm_ms == null and .rows[1].verdict == "slower" and .warnings == []'
forge drifted 20 "${everything[@]}"
json compare off drifted --vs on on2
check "drift between runs widens the interval" holds '.rows[1].verdict == "unclear"'
refuses 2 'same run' compare off off --vs on
refuses 4 'slower' compare off on --fail-slower 20
gf compare off on --fail-slower 30
check "--fail-slower needs the whole interval past its limit" exited 0
forge quick 7 "${everything[@]}"
gf compare quick off --vs on on2 --fail-slower 40
check "...and not just the median" exited 0
json compare off on2 --vs on
check "a side whose runs differ is warned of" warned mixed-side
head -n 5 on >short
refuses 1 'six trials' compare off short --fail-slower 5

sed '1s/"k":2/"k":3/' on >moved
refuses 1 'another side lacks' compare off moved --fail-slower 90
for kind in failed unsupported; do
    jq -c "if .id then {id, round, status: \"$kind\", reason: \"why\"} else . end" off >$kind
    refuses 1 'cannot judge' compare $kind on --fail-slower 90
done
json compare off moved
check "unmatched rows are listed" holds '[.unmatched[] | [.k, .missing_from]] == [[2,"moved"],[3,"off"]]'
sed '1s/"blas":"[^"]*"/"blas":"other"/' on >library
refuses 1 'no case in common' compare off library
json compare off library --across blas
check "--across leaves an axis out" holds '(.rows | length) == 4 and .unmatched == []'
refuses 2 'not an axis' compare off on --across colour
refuses 2 'two files' compare off

# Plays the user: boots as told, on a machine where each of the culprits costs the same.
follow_bisection() {
    local files=(off on) boot name ms parameters
    for boot in $(seq 12); do
        json compare --bisect "${files[@]}"
        holds '.bisect.outcome == "next"' >/dev/null || return 0
        parameters=$(jq -r .bisect.next_parameters out | sed 's/pti=/meltdown=/; s/nospectre_v1/spectre_v1=off/; s/=off//g')
        ms=13
        for name in "$@"; do
            [[ " $parameters " != *" $name "* ]] || ms=$(jq -n "$ms - 3 / $#")
        done
        forge "boot$boot" "$ms" "$parameters"
        files+=("boot$boot")
    done
}
json compare --bisect off on
check "a bisection warns that its parameters lower security" warned lowers-security
for culprit in "${everything[@]}"; do
    follow_bisection "$culprit"
    check "bisection finds $culprit, after repeated boots" holds ".bisect.mitigation == \"${culprit/mds/buffer_clearing}\" and .sides[0].runs > 1"
done
follow_bisection meltdown mds
check "two culprits are called several" holds '.bisect.outcome == "several" and .bisect.mitigation == null'
# restate FILE JQ: changes the machine of a saved run.
restate() { jq -c "if .machine then .machine |= ($2) else . end" "$1"; }
tsx='.mitigations.tsx_async_abort = "Mitigation: TSX disabled"'
json compare --bisect <(restate off "$tsx") <(restate on "$tsx")
check "TSX that is disabled in every boot hides no candidate" holds '.bisect.candidates | index("buffer_clearing")'
json compare --bisect off <(restate on '.mitigations.spectre_v2 = "Vulnerable: eIBRS with unprivileged eBPF"')
check "a mitigation that runs and does not suffice is on" holds '.bisect.candidates | index("spectre_v2")'
eibrs='.mitigations.retbleed = "Mitigation: Enhanced IBRS"'
json compare --bisect off <(restate on "$eibrs") <(restate on2 "$eibrs"' | .mitigation_parameters = "retbleed=off"')
check "a boot counts by its parameters where they leave the file as it was" holds '(.sides | length) == 3 and (.bisect.candidates | length > 1 and index("retbleed") == null)'
forge equal 13 "${everything[@]}"
json compare --bisect equal on
check "no difference is called unclear" holds '.bisect.outcome == "unclear"'
finish
