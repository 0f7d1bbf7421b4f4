#!/usr/bin/env bash
# ipi against the kernel's counters. Those are system-wide, so this runs after all other tests.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
unset OPENBLAS_THREAD_TIMEOUT

# sent METHOD BUSY CONDITION: on the interrupts for each operation, in all trials. Others' interrupts
# can only add to a count, and a thread that loses its CPU can only take from it.
sent() { holds "any(.rows[]; .method == \"$1\" and .busy == $2 and ([.samples[].ipis] | $3))"; }
sent_one() { sent "$@" 'max > 0.7 and min < 1.3'; }
sent_none() { sent "$@" 'min < 0.1'; }

shootdowns() { awk '/TLB shootdowns/ { for (i = 2; i <= NF; i++) sum += $i } END { printf "%.0f", sum }' /proc/interrupts; }
shoots_down() {
    local before
    before=$(shootdowns)
    machine shootdowns && [ $(($(shootdowns) - before)) -gt 1000 ]
}

with_two_cpus
json ipi --busy 0,1 --trials 5 --seconds 0.02
given "interrupts are not counted here" grep -q 'Function call interrupts' /proc/interrupts
given "the kernel refuses a barrier" machine barriers
for method in membarrier single adaptive global; do
    check "$method reaches the busy thread, with about one interrupt" sent_one $method 1
    check "$method sends about none to no thread" sent_none $method 0
done
check "an empty call sends none" sent_none syscall 1
check "the added cost of a thread is the slope" holds '.rows[1].us_per_busy - (.rows[1].us - .rows[0].us) | near(0; 1e-6)'
check "no crossover is claimed from one busy thread" holds '.crossovers[0].busy == null and (.notes | join(" ") | test("not comparable"))'
given "this CPU flushes its TLB without interrupts" shoots_down
for method in mprotect munmap dontneed cow; do
    check "$method shoots down the busy thread's TLB" sent_one $method 1
    check "$method does not when alone" sent_none $method 0
done
json ipi --method membarrier,munmap --busy 0 --sleeping 4 --trials 5 --seconds 0.02
check "sleeping threads are not interrupted" holds 'all(.rows[]; [.samples[].ipis] | min < 0.1)'
unsanitized
json diagnose -s 400 --beta 1 -t 2 --huge no --trials 2
check "diagnose estimates the shootdowns of read-then-write" holds 'any(.findings[]; .evidence.estimated_shootdown_ms > 0 and (.summary | test("Estimate")))'
always
with_two_cpus
json ipi --method global --busy 0,1 --bystander --trials 1 --seconds 0.04
check "bystanders are measured where one has a place" holds '.rows[0].bystander_slowdown == null and .rows[1].bystander_slowdown > 0 and .rows[1].unrelated_slowdown > 0'
always
finish
