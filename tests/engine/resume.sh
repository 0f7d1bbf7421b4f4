#!/usr/bin/env bash
# A resume continues the same experiment, or changes nothing. TEST_SEEDS has other interrupts.
# shellcheck disable=SC2016 # The programs are for inner shells.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
exec </dev/null
mkdir module elsewhere work
build module/libloaded.so fake_blas.c -shared -fPIC -DOWN_CLOCK
export LD_LIBRARY_PATH=$PWD/module
lab=(-T d -s 40 -r 2 --blas libloaded.so)

# refused PATTERN FILE COMMAND...: it names the difference, and the file is as it was.
refused() {
    cp "$2" before
    attempt "${@:3}" --save "$PWD/$2" --resume
    exited 2 "$1" && cmp before "$2"
}
from() { (cd "$1" && exec "${@:2}"); }
confined() { (ulimit -v 8000000 && exec "$@"); }
# marked FILE STATUS REASON: ends every case as an earlier release did in the wrong surroundings.
marked() { cat "$1" && jq -c --arg status "$2" --arg reason "$3" 'select(.id and .round == 0) | {id, round: 9, $status, $reason}' "$1"; }

gf sweep "${lab[@]}" -k 4,8 --trials 6 --save whole.jsonl
head -n 5 whole.jsonl >part.jsonl
check "a resume without the library is refused" refused 'no longer runs.*libloaded' part.jsonl env -u LD_LIBRARY_PATH gemmfault sweep
cp module/libloaded.so elsewhere
check "...or with another of that name" refused 'blas_path changed .*module.* to .*elsewhere' part.jsonl env LD_LIBRARY_PATH="$PWD/elsewhere" gemmfault sweep
check "...or with other threads" refused 'OPENBLAS_NUM_THREADS was not set, and is 1' part.jsonl env OPENBLAS_NUM_THREADS=1 gemmfault sweep
unsanitized
check "...or under a tighter limit" refused 'ulimit -v or -d is 7.63 GiB' part.jsonl confined gemmfault sweep
attempt confined gemmfault sweep "${lab[@]}" -m 40,300000000 --trials 2 --save roomier.jsonl
json sweep --save roomier.jsonl --resume
check "a looser one is taken, and what still does not fit says so" holds '[.rows[] | .status, .trials] == ["ok", 2, "unsupported", 0]'
always
with_two_cpus
OPENBLAS_NUM_THREADS=2 gf sweep -s 40 -r 2 --trials 2 --save threads.jsonl
head -n 2 threads.jsonl | jq -c 'del(.conditions)' >unrecorded.jsonl
check "where a file has no record of them, a trial shows the threads" refused 'threads_used changed from 2 to 1' unrecorded.jsonl env OPENBLAS_NUM_THREADS=1 gemmfault sweep
always
json report <(jq -c 'if .round == 1 then .sample.threads_used = 77 else . end' part.jsonl)
check "a row that is mixed already says so" warned mixed-trials

for mark in 'unsupported:cannot load libloaded.so' 'failed:the trial was killed by signal 9 (Killed)'; do
    marked part.jsonl "${mark%%:*}" "${mark#*:}" >marked.jsonl
    json report marked.jsonl
    check "trials before '$mark' count" holds 'all(.rows[]; .status == "ok" and .trials == 2 and .ms > 0)'
    check "...with a warning" warned stopped-early
    json sweep --save marked.jsonl --resume
    check "...and a resume finishes them" test "$status $(jq -c '[.rows[].trials]' out) $(grep -c stopped-early err)" = '0 [6,6] 0'
done
check "...having shown what the file makes it load" grep -q 'from the file: --blas libloaded.so' err
marked whole.jsonl failed 'the trial was killed by signal 11' >crashed.jsonl
refuses 1 'cannot judge.*signal 11' compare whole.jsonl crashed.jsonl --fail-slower 1000
marked part.jsonl failed 'wrong result from dgemm' >wrong.jsonl
json sweep --save wrong.jsonl --resume
check "a wrong result still ends a case for good" holds 'all(.rows[]; .status == "failed" and .ms == null and .trials == 2)'
for late in 1 2; do
    jq -c "select(.id != $late or .round == 0) | if .id == $late then {id, round, status: \"unsupported\", reason: \"no room\"} else . end" whole.jsonl >late.jsonl
    json sweep --save late.jsonl --resume
    check "case $late catches up in the company of the other" holds '[.rows[].samples | map(.round)] as [$a, $b] | ($a - ($a - $b) | length == 6 and min >= 5)'
done

echo 78 >work/deck
printf '#!/bin/sh\n[ -n "$GLIBC_TUNABLES" ] || sleep 0.15\ncat; date +%%N >"$1.time"; echo 1 >"$1"\n' >work/solver
chmod +x work/solver
cp work/* elsewhere
tuning=(gemmfault tune --candidates 'glibc-keep,glibc-keep-huge' --check true)
attempt from work "${tuning[@]}" --input deck --prepare ': prepared' --runs 4 --save ../tuned.jsonl -- ./solver result
check "a tuning is refused in another folder" refused "ran in the folder .*/work" tuned.jsonl from elsewhere gemmfault tune --runs 8
mv work/deck work/away
check "...without its input" refused 'cannot open deck' tuned.jsonl from work gemmfault tune --runs 8
echo 79 >work/deck
check "...with another" refused 'input is not what it was' tuned.jsonl from work gemmfault tune --runs 8
cp work/away work/deck && echo '# new' >>work/solver
check "...and with another program" refused './solver has changed' tuned.jsonl from work gemmfault tune --runs 8
cp elsewhere/solver work && echo other >work/result
attempt from work gemmfault tune --runs 8 --save ../tuned.jsonl --resume --format json
check "the same contents will do, whatever is in the files that it writes" holds '.runs == 8'
check "...and the commands are shown first" test "$(head -n 4 err | grep -cE "from the file: (./solver result|--prepare ': prepared'|--check true|before it, env GLIBC_TUNABLES=.*)$")" = 4
attempt from work "${tuning[@]}" --runs 4 --save ../piped.jsonl -- ./solver result < <(seq 3)
check "input from a pipe must come again" refused 'input is not what it was' piped.jsonl from work gemmfault tune --runs 8
attempt from work gemmfault tune --runs 6 --save ../piped.jsonl --resume --format json < <(seq 3)
check "...and then does" holds '.runs == 6'

{ head -n 2 tuned.jsonl; sed -n 3,5p tuned.jsonl | jq -c 'del(.sample) + {status: "failed", reason: "--input: cannot open deck"}'; } >lost.jsonl
attempt from work gemmfault tune --runs 6 --save ../lost.jsonl --resume --format json
check "candidates that failed along with a plain run are tried again" holds 'all(.rows[]; .status == "ok") and .likely != null'
attempt from work "${tuning[@]}" --runs 6 --save ../confirming.jsonl -- ./solver result
lose='del(.sample) + {status: "failed", reason: "no input"}'
{ sed -n '1,3p;5p' confirming.jsonl; sed -n '4p;6,7p' confirming.jsonl | jq -c "$lose"; } >lost.jsonl
attempt from work gemmfault tune --runs 9 --save ../lost.jsonl --resume --format json
check "...also once a leader is being confirmed" holds '(.rows | length) == 6 and all(.rows[]; .status == "ok")'
jq -c 'if .id == 3 then del(.sample) + {status: "failed", reason: "crashed"} else . end' <(head -n 5 tuned.jsonl) >guilty.jsonl
attempt from work gemmfault tune --runs 8 --save ../guilty.jsonl --resume --format json
check "one that failed alone is not" holds '.rows[2] | .status == "failed" and .trials == 0'
attempt from work "${tuning[@]}" --save ../flaky.jsonl -- sh -c 'echo >>count; [ "$(wc -l <count)" -lt 9 ] || { echo secret >&2; exit 3; }; exec ./solver result'
json report flaky.jsonl --private yes
check "a plain run that fails leaves the trials, and no verdict" holds '.best == null and .likely == null and .rows[1].seconds > 0 and (tostring | test("secret") | not)'

mkdir surveyed && cp whole.jsonl surveyed/classic.jsonl
OMP_NUM_THREADS=1 refuses 2 'OMP_NUM_THREADS was not set' survey --parts classic --folder surveyed --resume
check "...before it writes anything" test "$(ls surveyed)" = classic.jsonl

# interrupted FILE ARGUMENT...: signals it a random number of lines, and milliseconds, later.
interrupted() {
    local signals=(INT TERM KILL) lines=$(($(grep -cs '' "$1") + 2 + RANDOM % 6))
    (cd work && exec env --default-signal=INT gemmfault "$2" --save "../$1" "${@:3}") >out 2>err &
    until has_lines $lines "$1" || gone $!; do sleep 0.005; done
    sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"
    kill "-${signals[RANDOM % 3]}" $!
    wait $!
    eventually flock -n "$1" true
} 2>/dev/null
# survives NAME ARGUMENT...: each resume keeps what was there, and the last one finishes.
survives() {
    rm -f course.jsonl
    interrupted course.jsonl "$@"
    for _ in 1 2 3; do
        refused 'OMP_NUM_THREADS' course.jsonl from work env OMP_NUM_THREADS=1 gemmfault "$1" || return
        refused 'no longer runs|LD_LIBRARY_PATH' course.jsonl from work env -u LD_LIBRARY_PATH gemmfault "$1" || return
        interrupted course.jsonl "$1" --resume
        cmp -n "$(wc -c <before)" before course.jsonl || return
    done
    attempt from work gemmfault "$1" --resume --save ../course.jsonl --format json
    exited 0 && diff <(jq -c 'select(.status == "ok") | [.id, .round]' course.jsonl | sort) \
        <(jq -c '.rows + .controls | .[] | select(.status == "ok") | [.id, .samples[].round] | .[1:][] as $round | [.[0], $round]' out | sort)
}
for seed in ${TEST_SEEDS:-1 2}; do
    RANDOM=$seed
    check "seed $seed: an interrupted sweep has every trial, once" survives sweep "${lab[@]}" -k 1..8 --trials 6
    check "...and no more" holds 'all(.rows[]; .trials == 6)'
    check "so has a diagnosis" survives diagnose "${lab[@]}" --env LD_PRELOAD=libloaded.so -t 1 -s 300 -k 2 --beta 1 --boundary size
    check "...with each of its cases once" holds '.cost.slowdown > 0 and (.rows + .controls | map(select(.role | test("boundary") | not).role) | length == (unique | length))'
    check "so has a tuning" survives "${tuning[@]:1}" --input deck --runs 30 -- ./solver result
    check "...which comes to its end" holds '.best != null'
done

gf diagnose "${lab[@]}" -t 1 -s 400 -k 2 --beta 1 --callers 2 --trials 2 --save staged.jsonl
mapfile -t stages < <(grep -n '"cases"' staged.jsonl | cut -d : -f 1 | tail -n +2)
for line in "${stages[@]}"; do
    head -n "$line" staged.jsonl >stage.jsonl
    json diagnose --save stage.jsonl --resume
    check "a diagnosis goes on from the stage that begins at line $line" holds '.rows + .controls | (map(.role) | length == (unique | length)) and (map(select(.role | test("^(given|resident|callers-threads)$")).trials) == [2, 2, 2])'
done
refuses 2 'another plan' diagnose -k 3 --save staged.jsonl --resume
refuses 2 'written by diagnose' sweep --save staged.jsonl --resume
finish
