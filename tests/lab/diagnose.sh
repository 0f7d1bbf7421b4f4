#!/usr/bin/env bash
# diagnose on real runs, where counts decide.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

# Counts need no interval, and so only a few trials.
counts() { json diagnose --trials 2 -r 4 "$@"; }
found() { holds "any(.findings[]; .code == \"$1\" and (${2:-true}))"; }
not_found() { holds "(.findings | length) > 0 and all(.findings[]; .code | test(\"$1\") | not)"; }

unsanitized
counts -t 1 -s 1000 --huge no --trials 3
check "one thread: no race, and with beta 0 no read-then-write" not_found 'page-race|read-then-write|not-faults'
check "three trials prove no cost and no remedy" holds '.remedy == null and .findings[0].code == "inconclusive"'
counts -t 1 -s 500 --beta 1 --huge no
check "beta 1: read-then-write" found read-then-write '.evidence.one_thread_faults / .evidence.written_first_faults | near(2; 0.1)'
check "...and memset is not tried" holds 'all(.rows[]; .prefault != "memset")'
counts -t 2 -T s -n 300 -m 2100 -k 9 --layout col --trans TN --beta -0.5
check "another type, layout and beta: read-then-write" found read-then-write
counts -t 1 -s 500 --beta 1 --prefault populate
check "a prefaulted beta 1 has none" not_found read-then-write
counts -s 300 --beta 1 -M
check "no remedy inherits a memset that destroys C" holds '(.remedies | length) > 2 and all(.remedies[]; .code.c // "" | test("memset") | not)'
counts -F -s 500
check "-F: not-faults, and nothing else" holds '[.findings[].code] == ["not-faults"] and .remedy == null'
counts --like numpy -s 600
check "a malloc that recycles: not-faults" found not-faults
counts -s 300 -t $(($(nproc) + 1))
check "too many threads: oversubscribed" found oversubscribed
check "...with a warning for that case, and none for its controls" holds '[.warnings[].rows[]] | unique == [2]'

# With this BLAS a call that faults much takes 30 ms more, so that a prefault must win.
build_clocked_blas
json diagnose "${clocked[@]}" -t 1 -s 150 -k 2 -r 2 --beta 1 --huge no --boundary size --save run.jsonl
cp out live.json
check "the cost is found, in figures that agree" holds '.cost | .slowdown_low > 2 and (.given_ms / .resident_ms / .slowdown | near(1; 1e-9))'
check "a prefault is recommended" holds '.remedy.options[0] == "--prefault" and .remedy.speedup_low > 2 and .remedy.fix[3] == .remedy.options[1]'
check "...on trials that did not pick it" holds '.remedy as $r | .rows[$r.id - 1] | .role == "confirm" and .speedup == $r.speedup and .trials >= 6'
check "advice is reuse and the confirmed remedy, by their figures" holds '.remedy as $r | ([.advice[].speedup] | . == (sort | reverse)) and
    any(.advice[]; .action == "reuse" and .speedup_low > 2) and any(.advice[]; .action == "prefault" and .speedup == $r.speedup)'
check "...each from the very rows that its options make" holds '. as $all | def has($words): . as $row | all($words | range(0; length; 2) as $i | .[$i:]; ($row[.[0] | ltrimstr("--")] | tostring) == .[1]);
    all(.advice[]; . as $a | $all.rows[.id - 1] | .speedup == $a.speedup and .baseline_id == $a.baseline_id and has($a.options) and ($all.rows[.baseline_id - 1] | has($a.baseline_options) and .alloc != "arena"))'
check "...with code in each language" holds '.advice[] | select(.action == "reuse").code | keys == ["c", "c++", "fortran", "julia", "numpy", "torch"]'
check "what cannot win is dropped" holds 'any(.rows[]; .role == "priming" and .trials < 6)'
check "a finding's cost names the slower row first" holds '. as $all | .findings[0] | .cost_ms > 0 and [$all.rows[.cost_rows[] - 1].role] == .cost_roles and .cost_roles[0] == "given"'
check "a prefault needs no extra memory" holds '.remedy.extra_mib == 0'
check "remedies come fastest first" holds '[.remedies[].speedup] | length > 3 and . == (sort | reverse)'
check "the boundary is walked both ways" holds '.boundary | .pays_from < 150 and .pays_to > 150 and ([.points[].value] | . == sort)'
json report run.jsonl
check "a saved diagnosis reports the same" diff <(jq -S '[.findings[].code, .remedy.options]' live.json) <(jq -S '[.findings[].code, .remedy.options]' out)
gf report run.jsonl
check "text fits 100 columns" fits
check "...and has reuse" printed '^[12]\. Allocate the output once'
check "...and gives the remedy in words, before our options" grep -qE 'must be new, [a-z ]+ before the call\..* measured as --prefault' <(tr '\n' ' ' <out)
check "a whole diagnosis lacks nothing" fails grep incomplete err
# Every trial of this one is owed, but the last two of a point of the walk.
for lines in $(seq 2 7 $(($(wc -l <run.jsonl) - 6))); do
    head -n "$lines" run.jsonl | gemmfault report - 2>&1 >/dev/null | grep -q 'warning: incomplete' || echo "$lines"
done >out
check "one that was cut anywhere says so, when it is reported" none <out
json report <(head -n -40 run.jsonl)
check "...also of its walk" holds '.boundary.complete == false'
mapfile -t options < <(jq -r '.remedies[].options | join(" ")' live.json)
for words in "${options[@]}"; do
    # shellcheck disable=SC2086 # Several words.
    once -s 64 --beta 1 $words
    check "run accepts $words" row .verified
done

json diagnose "${clocked[@]}" -t 1 -s 50 -k 2 -r 2 --beta 1 --huge no --trials 6 --remedy 'Prefault = populate,' --boundary size
check "--remedy is what is walked, also from where it does not pay" holds '.remedy == null and .rows[.boundary.points[0].id - 1].prefault == "populate" and .boundary.pays_from > 50 and .boundary.complete'
refuses 2 'AXIS=VALUE' diagnose --remedy parallel
refuses 2 'another problem' diagnose --remedy k=1
refuses 2 'already' diagnose -H --remedy huge=yes
refuses 2 'destroy' diagnose --beta 1 --remedy prefault=memset
refuses 2 'size of A' diagnose --routine symm --boundary k
refuses 2 'in place' diagnose --routine trmm --for library
refuses 2 'lacks' report run.jsonl --for library
counts -t 1 --routine syrk -T d -n 1500 -k 2 --beta 1 --huge no
check "a syrk reads its triangle first" found read-then-write
counts -t 2 -T d -s 500 --beta 1 --huge no --save sums.jsonl
gf report <(jq -c 'if .sample then .sample.tlb_ipis = 1000 else . end' sums.jsonl)
estimate() { tr -s '\n ' ' ' <out | sed -E 's/.*Estimate: ([0-9.]+) shootdowns of ([0-9.]+) us each, shared among ([0-9]+) threads, are about ([0-9.]+) ms.*/\1 * \2 \/ \3 \/ \4 \/ 1000/'; }
given "no shootdown was timed" printed Estimate
check "the estimate for shootdowns can be checked from its sentence" jq -en "$(estimate) - 1 | fabs < 0.02"
always
unsanitized

json diagnose "${clocked[@]}" -t 1 -s 2100 -k 1 -r 1 --like numpy --huge no --save freed.jsonl
check "fix is measured" holds '(.advice[] | select(.action == "fix") | .code.shell == "gemmfault fix -- PROGRAM" and .speedup_low > 1)'
check "...and did recycle" holds '.rows[(.advice[] | select(.action == "fix").id) - 1] | .preload == "fix" and .faults < .pages / 20'
for share in 0.5 0.01; do
    jq -c "if .sample.free_ms then .sample.free_ms = $share * .sample.ms else . end" freed.jsonl | gemmfault report /dev/stdin | tr '\n' ' '
    echo
done >out 2>err
check "the time of freeing is named where it explains a larger gain" test "$(grep -n 'goes to freeing the output' out | cut -d: -f1)" = 1
counts -t 1 -s 500 --beta 1 --alloc mmap --huge no
check "on a program's own mappings, fix prefaults" holds '[.rows[] | select(.role == "given" or .role == "fix") | .faults] | .[1] < 0.6 * .[0]'
counts -T d -s 15 -k 15 --save tiny.jsonl
check "an output that malloc would recycle is known for one" holds '.cost.malloc_recycles and .advice[0].action == "nothing"'
gf report tiny.jsonl
check "...which the text says before any slowdown" grep -q 'malloc recycles' <(head -n 1 out)
counts -T d -s 100 -k 60000 -t 1 -r 1
check "a few faults in a long call are not-faults, with no interval" holds '.findings[0].code == "not-faults" and .cost.slowdown_low == null and .advice[0].action == "nothing"'

build client client.c -pthread -l:libopenblas.so.0
gf trace --save traced.jsonl -- ./client all
with_calls() { jq -c "if .fresh_calls then . += {calls: $1, fresh_calls: $2} else . end" traced.jsonl; }
for calls in '1 0' '500 3'; do
    # shellcheck disable=SC2086 # Two words.
    counts --shapes <(with_calls $calls)
    check "--shapes, with $calls for calls and fresh ones: not-faults" holds '[.findings[].code] == ["not-faults"] and .rows[0].start == "resident" and [.advice[].action] == ["nothing"]'
done
counts --shapes <(with_calls 10 5)
check "...but a call that is often fresh is diagnosed so" holds '.rows[0].start == "fresh" and .settings.traced_fresh_calls == 5'
gf diagnose --trials 1 -r 2 --shapes <(with_calls 1 1 | jq -c 'if .total_faults then .total_faults = 9 else . end')
check "...and a replay whose faults are unlike the trace's says so" printed 'took about 9 faults'
counts --shapes <(with_calls 1 0) --start fresh
check "...as is any for which the user says so" holds '.rows[0].start == "fresh"'

json diagnose -s 300 --time-limit 0.001
check "a limit that holds nothing stops after one trial, with its counts" holds '[.rows[].trials] == [1] and .findings[0].evidence.faults > 100'
check "...and says what the result lacks" holds 'any(.warnings[]; .code == "incomplete" and (.message | test("an interval for the cost")))'
check "...and says so early" exited 0 'leaves no room for'
json diagnose -s 100 -t 1 --time-limit 0.001 --trials 2
check "--trials asks for more" holds '(.rows | length) > 6 and all(.rows[1:][]; .trials == 2)'
json sweep -s 100 -k 1..5 --time-limit 0.001 -r 1
check "a sweep runs its first rounds" holds 'all(.rows[]; .trials == 6)'
check "...and says once that they pass the limit" test "$(grep -c 'passes the time limit' err)" = 1
json sweep -s 100 -k 1,2 --trials 2 --time-limit 1000 -r 1 --margin 1000
check "...and only then" fails grep 'passes the time limit' err

# Whether threads meet in a page is up to the scheduler, so the excess is put into the saved run.
# raced OPTION...: the diagnosis goes on from there, and its control then gets an excess too.
raced() {
    counts -t 2 "$@" --save raced.jsonl --overwrite
    with_excess given
    json diagnose --save raced.jsonl --resume
    with_excess shared-pages
    json report raced.jsonl
}
with_excess() {
    [ -n "$skipping" ] || { jq -c "if .id == $(jq ".rows[] | select(.role == \"$1\").id" out) then .sample.faults *= 1.5 else . end" raced.jsonl >excess && mv excess raced.jsonl; }
}
given "fewer than two CPUs" test "$(nproc)" -ge 2
raced -s 1000 --huge no
check "size 1000 on small pages: page-race, confirmed without a BLAS" found page-race ".evidence | .confirmed and (.own_pages_faults * $PAGE / 8e6 | near(1; 0.02))"
raced -T d -n 1500 -m 600 -k 24 --layout col --huge no
check "...and in another shape, type and layout" found page-race
counts -t 2 --huge no
check "strips that end on pages do not race" not_found page-race
with_huge_pages
raced -H
check "-H with two threads: page-race" found page-race
counts -t 2 -HM
check "...but not after a memset" not_found page-race
counts -t 1 -H --alloc shm -s 600
given "shared memory gets huge pages here" fails grep -qE '^[^ ]+ /dev/shm .*huge=[awi]|\[force\]' /proc/mounts /sys/kernel/mm/transparent_hugepage/shmem_enabled
check "no-huge-pages says why" found no-huge-pages '.summary | test("mount")'
always
finish
