#!/usr/bin/env bash
# ipi: signals, and the published table. interrupts.sh has what the kernel counts.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

json ipi --method signal --busy 0,1 --sleeping 0,3 --trials 1 --seconds 0.01
check "every thread answers every signal, sleeping ones too" holds '[.rows[].answers] == [0, 3, 1, 4]'
json ipi --method syscall --busy "$(nproc)" --trials 1 --seconds 0.01
check "threads without a CPU of their own are flagged" row '.own_cpus == false'
check "...and warned of" warned oversubscribed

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
