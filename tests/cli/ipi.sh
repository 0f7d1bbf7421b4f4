#!/usr/bin/env bash
# ipi, against the real kernel and the published table.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

# sent METHOD BUSY CONDITION: on the interrupts for each operation.
sent() { holds "any(.rows[]; .method == \"$1\" and .busy == $2 and (.ipis | $3))"; }

shootdowns() { awk '/TLB shootdowns/ { for (i = 2; i <= NF; i++) sum += $i } END { printf "%.0f", sum }' /proc/interrupts; }
shoots_down() {
    local before
    before=$(shootdowns)
    machine shootdowns && [ $(($(shootdowns) - before)) -gt 1000 ]
}

json ipi --method signal --busy 0,1 --sleeping 0,3 --trials 1 --seconds 0.01
check "every thread answers every signal, sleeping ones too" holds '[.rows[].answers] == [0, 3, 1, 4]'
json ipi --method syscall --busy "$(nproc)" --trials 1 --seconds 0.01
check "threads without a CPU of their own are flagged" row '.own_cpus == false'
check "...and warned of" warned oversubscribed

with_two_cpus
json ipi --busy 0,1 --trials 5 --seconds 0.02
given "interrupts are not counted here" grep -q 'Function call interrupts' /proc/interrupts
given "the kernel refuses a barrier" machine barriers
for method in membarrier single adaptive global; do
    check "$method reaches the busy thread, with about one interrupt" when_quiet sent $method 1 '. > 0.7 and . < 1.3'
    check "$method sends about none to no thread" when_quiet sent $method 0 '. < 0.1'
done
check "an empty call sends none" when_quiet sent syscall 1 '. < 0.1'
check "the added cost of a thread is the slope" holds '.rows[1].us_per_busy - (.rows[1].us - .rows[0].us) | near(0; 1e-6)'
check "no crossover is claimed from one busy thread" holds '.crossovers[0].busy == null and (.notes | join(" ") | test("not comparable"))'
given "this CPU flushes its TLB without interrupts" shoots_down
for method in mprotect munmap dontneed cow; do
    check "$method shoots down the busy thread's TLB" when_quiet sent $method 1 '. > 0.7 and . < 1.3'
    check "$method does not when alone" when_quiet sent $method 0 '. < 0.1'
done
json ipi --method membarrier,munmap --busy 0 --sleeping 4 --trials 5 --seconds 0.02
check "sleeping threads are not interrupted" when_quiet holds 'all(.rows[]; .ipis < 0.1)'
unsanitized
json diagnose -s 400 --beta 1 -t 2 --huge no --trials 2
check "diagnose estimates the shootdowns of read-then-write" when_quiet holds 'any(.findings[]; .evidence.estimated_shootdown_ms > 0 and (.summary | test("Estimate")))'
always
with_two_cpus
json ipi --method global --busy 0,1 --bystander --trials 1 --seconds 0.04
check "bystanders are measured where one has a place" when_quiet holds '.rows[0].bystander_slowdown == null and .rows[1].bystander_slowdown > 0 and .rows[1].unrelated_slowdown > 0'
always

# Seconds for ten million barriers on a Xeon E5405, from the kernel list in 2010.
published() {
    jq -nc --argjson most "$1" '{single: [1.9, 29.2, 46.3, 70.2, 84.8, 103.2, 135.4, 151.2], membarrier: [1.9, 39.6, 48.6, 50.2, 57.9, 56.4, 60.5, 72.5]}
        | [to_entries[] | .key as $method | .value[:$most + 1] | to_entries[] | {axes: {method: $method, busy: .key}, us: (.value / 10)}]
        | {format_version: 1, experiment: "ipi", machine: {cpus_usable: ($most + 1)}, plan: {settings: {}, cases: .}},
          (to_entries[] | {id: (.key + 1), round: range(6), status: "ok", sample: {us: .value.us, own_cpus: true}})'
}
json report <(published 7)
check "the published table crosses over at three threads" holds '.crossovers[0].busy == 3 and (.rows[0].us_per_busy | near(2.1; 0.05))'
json report <(published 2)
check "its first two counts show none" holds '.crossovers[0] | .busy == null and (.reason | test("not shown"))'
json report <(published 1)
check "and two CPUs are too few" holds '.crossovers[0].reason | test("too few CPUs")'
finish
