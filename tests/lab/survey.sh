#!/usr/bin/env bash
# survey: a short real one, and its conclusions on constructed times.
# shellcheck disable=SC2016 # The dollars are jq's.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
says() { grep -qE -- "$2" "$1/report.md"; }
unsanitized

CUDA_VISIBLE_DEVICES='' gf survey --trials 1 --folder 'all 100%%'
all='all 100%'
check "without a GPU it ends well, and prints where the report is" test "$status $(cat out)" = "0 $all/report.md"
last_race=$(find "$all" -name 'race-*' -printf '%f\n' | sort -V | tail -n 1)
last_race=${last_race%.jsonl}
for name in classic race-1 "$last_race" slots spins ipi fix; do
    json report "$all/$name.jsonl"
    check "$name is saved, and its cases ran" holds '(.rows | length) > 1 and ([.rows[] | select(.status == "failed")] == [])'
done
check "the report opens with the conclusions" test "$(head -n 12 "$all/report.md" | grep -cE '^(# gemmfault survey|- \*\*(The page race|The classic table|A threaded program under fix))')" = 4
check "...of which that on interrupts is the crossover" says "$all" '^- \*\*Single interrupts.*(No crossover|overtakes)'
check "...has the published columns" says "$all" 'i7_9750h_ms'
check "...and the machine once" test "$(grep -c '<details>' "$all/report.md")" = 1
check "...and says why there is nothing of a GPU" says "$all" 'GPU.*Unavailable: .*CUDA'
json report "$all/fix.jsonl"
check "fix spares the client most of its faults" holds '.rows[0].faults as $plain | [.rows[] | select(.candidate == "fix").faults | numbers][0] // infinite | . < $plain / 3'
refuses 2 'exists already' survey --folder 'all 100%%'

mkdir changed && jq -c 'if .id == 3 then del(.sample) + {status: "failed", reason: "its output differs"} else . end' "$all/fix.jsonl" | head -n 4 >changed/fix.jsonl
gf survey --parts fix --folder changed --resume
check "a result that fix changes fails the survey" test "$status" = 1 -a "$(head -n 4 changed/report.md | grep -c 'FAILED: its output differs')" = 1
mkdir foreign && cp "$all/classic.jsonl" foreign/ipi.jsonl
refuses 1 'no trials of ipi' survey --parts ipi --folder foreign --resume
mkdir again && cp "$all/slots.jsonl" again/
gf survey --parts LOCKS --trials 1 --folder again --resume
check "--resume runs only what is missing" test "$status $(grep -c 'step . of' err)" = '0 1' -a -s again/spins.jsonl
gf survey --parts locks --folder late --time-limit 0.3
check "at its limit it fails, and says what is missing" says late 'FAILED: the time limit passed before its turn'
check "...and keeps what it has, apart from what is finished" test "$status" = 1 -a -e late/slots.partial.jsonl -a ! -e late/slots.jsonl
CUDA_VISIBLE_DEVICES='' refuses 3 'CUDA' survey --parts gpu --folder none

# retime FILE JQ: eight rounds of each case's first trial, changed by a filter that knows $case.
retime() {
    jq -sc '(.[0].plan | [.axes as $axes | .cases[] | $axes + .axes]) as $known | ($known + [.[1:][].cases // empty | .[] | .axes + .extra]) as $cases |
        .[] | if .sample then select(.round == 0) | $cases[.id - 1] as $case | range(8) as $round | .round = $round | if $round > 0 then del(.cases) else . end | .sample |= ('"$2"') else . end' "$1"
}
# race NAME MEMSET_MS PREFAULT_MS FAULTS: where a call takes 8 ms.
race() {
    mkdir "$1" && cp "$all"/race-*.jsonl "$1"
    retime "$all/$last_race.jsonl" ".huge_share = 1 | .faults = ({given: $4, resident: 0}[\$case.role // \"\"] // 4) | .ms = ({memset: $2, parallel: $3}[\$case.role // \"\"] // 8)" >"$1/$last_race.jsonl"
    gf survey --parts race --folder "$1" --resume
}
with_huge_pages
given "fewer than two CPUs" test "$last_race" != race-1
race accounts 2.4 2 40
check "a race that accounts for the gain" says accounts 'each huge page takes 10 faults.* accounts for most or all'
race short 2.4 7 40
check "...one that falls short" says short 'is not shown to account'
race absent 2.4 2 4
check "...a gain without one" says absent 'the race is not its cause'
race level 8 8 40
check "...and no gain" says level 'was not seen here'
race noisy '(if $round == 0 then 9 else 2.4 end)' 2 40
check "...but a gain in noise is unclear" says noisy 'published effect is unclear'
echo damaged >"accounts/$last_race.jsonl"
gf survey --parts race --folder accounts --resume
check "fewer threads do not stand in for all" says accounts 'no diagnosis with all threads'
always

unsanitized
given "no CUDA toolkit was found" test -e "$builddir/gemmfault-cuda.so"
build_fake_cuda
LD_PRELOAD=$PWD/cuda.so gf survey --parts gpu --trials 1 --folder gpu
check "a simulated GPU passes the checks, and misses the targets" test "$status" = 4 -a -s gpu/gpu-types.jsonl -a -s gpu/gpu-hosts.jsonl
check "...and the report says which" says gpu 'MISSED.*the bins over cudaMalloc, with 16 callers'
[ -n "$skipping" ] || { retime gpu/gpu-targets.jsonl '.frees = 1e6 | .calls_per_s = (if $case.alloc == "bins" then 6 else 1 end)' >met && mv met gpu/gpu-targets.jsonl; }
LD_PRELOAD=$PWD/cuda.so gf survey --parts gpu --folder gpu --resume
check "targets that are met end well" test "$status" = 0 -a "$(grep -c '8 of 8 are met' gpu/report.md)" = 1
FAKE_CUDA=wrong LD_PRELOAD=$PWD/cuda.so gf survey --parts gpu --trials 1 --folder wrong --time-limit 3
check "a wrong result fails the survey" test "$status" = 1 -a "$(grep -c 'wrong result' wrong/report.md)" -ge 1
finish
