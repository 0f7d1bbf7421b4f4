#!/usr/bin/env bash
# Kills, full disks, closed pipes, tight limits and odd surroundings.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
long=(sweep -s 200 -r 5 --alloc 'shm,arena' --trials 1000)
tiny=(-s 32 -r 2 --trials 2)
RANDOM=5

# Every process of a run inherits this, so that those left behind can be found.
export STRESS_MARK=$scratch
leftovers() { grep -lsz "^STRESS_MARK=$scratch/run$" /proc/[0-9]*/environ; }
nothing_left() { eventually fails leftovers && [ -z "$(comm -13 shm.before <(find /dev/shm -name 'gemmfault*' | sort))" ]; }
find /dev/shm -name 'gemmfault*' | sort >shm.before
whole_lines_report() { json report "$1" && holds "([.rows[].trials] | add) >= $(($(wc -l <"$1") - 1))"; }

for signal in KILL KILL KILL TERM INT HUP; do
    rm -f killed.jsonl
    STRESS_MARK=$scratch/run env --default-signal gemmfault "${long[@]}" --save killed.jsonl >/dev/null 2>&1 &
    eventually has_lines 3 killed.jsonl
    sleep "0.0$((RANDOM % 90 + 10))"
    kill -$signal $!
    wait $! 2>/dev/null
    check "SIG$signal at a random moment: nothing is left behind" nothing_left
    check "...and nothing saved is lost" whole_lines_report killed.jsonl
done
STRESS_MARK=$scratch/run gemmfault tune --yes -- sh -c 'touch started; sleep 100 & sleep 100' >/dev/null 2>&1 &
eventually test -e started
kill -KILL $!
wait $! 2>/dev/null
check "a killed tune takes the program's whole family with it" nothing_left

gemmfault sweep -s 200 -r 100000000 --format json >out 2>err &
eventually pgrep -P $!
kill -KILL "$(pgrep -P $!)"
wait $!
status=$?
check "a killed trial is a failed row that names the signal" holds '.rows[0].reason | test("signal 9")'
check "...and exit 1" exited 1

attempt bash -c 'ulimit -f 6; exec gemmfault "$@" --save full.jsonl --columns trials' - sweep -s 32 -r 2 -k 1,2 --trials 1000
check "a full disk stops the run, and says so" exited 1 'cannot write full.jsonl'
check "...after printing what it has" printed trials
check "...and the file still reports" whole_lines_report full.jsonl
refuses 1 'No space left' "${tiny[@]}" --save /dev/full
refuses 1 'No space left' "${tiny[@]}" --output /dev/full
attempt bash -c 'gemmfault "$@" >/dev/full' - "${tiny[@]}"
check "a full standard output is an error" exited 1 'No space left'
gemmfault sweep --dry-run -k 1..5000 2>err | true
status=${PIPESTATUS[0]}
check "a closed pipe ends it quietly" test "$status" != 0 -a "$(grep -vc 'Broken pipe' err)" = 0
attempt bash -c 'gemmfault "$@" --save closed.jsonl <&- >&- 2>&-' - "${tiny[@]}"
json report closed.jsonl
check "closed standard streams do not corrupt the saved file" row '.trials == 2'

attempt taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" sh -ec 'gemmfault diagnose -s 200 --trials 1; gemmfault ipi --busy 0,1 --trials 1 --seconds 0.01
    gemmfault contend --callers 4 --lock aggressive --alloc slots-global --trials 1 --seconds 0.01; gemmfault sweep -s 200 -t max,2 --prefault parallel --trials 1'
check "one CPU" exited 0

unsanitized
for megabytes in 30 200 400 500 560 620 700 900; do
    attempt timeout 60 bash -c "ulimit -v $((megabytes * 1024)); exec gemmfault -s 600 -r 8 --trials 1 -t 2"
    check "ulimit -v of $megabytes MiB: a result, or a refusal with the size" test "$status" = 0 -o "$status$(grep -c 'needs [0-9.]* [MG]iB' err)" = 31
done
given "namespaces are not allowed here" unshare -rm true
attempt unshare -rm sh -ec 'mount -t tmpfs none /proc; mount -t tmpfs none /sys; gemmfault info >/dev/null; gemmfault diagnose -s 200 --trials 1 >/dev/null
    gemmfault fix -- true; gemmfault run -s 200 --trials 1 --format json'
check "without /proc and /sys it measures, and the rest is null" row '.faults > 0 and .verified and .tlb_ipis == null and .huge_share == null and .peak_rss_mib == null'
attempt unshare -rm sh -c 'mount -t tmpfs none /proc; gemmfault trace -- true'
check "trace, which needs /proc, says so" exited 125 /proc
always

given "no German locale can be made" localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
attempt env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8 bash -c 'locale decimal_point; gemmfault run --beta 0.5 "$@" --format csv --columns beta,ms' - "${tiny[@]}"
check "a locale with decimal commas changes nothing" grep -qzE '^,.beta,ms.0\.5,[0-9]+\.[0-9e-]+.$' out
finish
