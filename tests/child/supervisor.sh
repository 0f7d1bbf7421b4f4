#!/usr/bin/env bash
# Limits, interrupts and stops reach every process of a run, and files are whole or as they were.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
quick=(tune --yes --candidates numpy-no-huge --trials 1)
state() { awk '/^State/ { print $2 }' "/proc/$1/status"; }
stopped() { for process; do [ "$(state "$process")" = T ] || return; done; }
# As a job of its own, with the signals of an interactive shell's.
job() {
    set -m
    env --default-signal "$@" >out 2>err </dev/null &
    job=$!
    set +m
}
ended() {
    eventually gone "$job" || kill -KILL "$job"
    status=0
    wait "$job" 2>/dev/null || status=$?
}
all_gone() { [ $# -gt 0 ] && for process; do gone "$process" || return; done; }

# One descendant in a group of its own, and an orphan in a session of its own.
cat >escape <<'END'
#!/bin/sh
setsid -f sh -c 'echo $$ >>escaped; exec sleep 100'
timeout 100 sh -c 'echo $$ >>escaped; until [ "$(wc -l <escaped)" = 2 ]; do sleep 0.02; done; exec "$@"' - "$@"
END
chmod +x escape
escaped_are_gone() {
    mapfile -t processes <escaped
    rm escaped
    [ ${#processes[@]} = 2 ] && all_gone "${processes[@]}"
}
refuses 1 'timeout of 1 s' "${quick[@]}" --timeout 1 -- ./escape sleep 100
check "...and ends those in other groups and sessions" escaped_are_gone
refuses 1 'memory cap' "${quick[@]}" --timeout 15 --memory-cap 100M -- ./escape sh -c '(head -c 200M /dev/zero; sleep 100) | tail'
check "...the same" escaped_are_gone
for signal in INT TERM KILL; do
    job gemmfault "${quick[@]}" -- ./escape sleep 100
    eventually has_lines 2 escaped
    kill -$signal "$job"
    ended
    check "SIG$signal ends tune by that signal" exited $((128 + $(kill -l $signal)))
    [ $signal != KILL ] || while read -r process; do eventually gone "$process"; done <escaped
    check "...and every descendant" escaped_are_gone
done
refuses 1 timeout "${quick[@]}" --timeout 0.5 -- sh -c 'trap "" TERM; echo $$ >stubborn; exec sleep 100'
check "a program that will not end is killed" gone "$(cat stubborn)"
refuses 1 timeout "${quick[@]}" --timeout 0.5 -- sh -c 'trap "sleep 0.3; touch asked; exit" TERM; while :; do sleep 0.05; done'
check "...but is asked first" test -e asked
refuses 1 timeout "${quick[@]}" --timeout 0.5 -- sh -c 'kill -STOP 0'
attempt bash -c 'sleep 100 & echo $! >stranger; exec gemmfault "$@"' - "${quick[@]}" -- true
check "a child that gemmfault did not start is left alone" kill "$(cat stranger)"

given "Python is not installed" test -x "$PYTHON"
job gemmfault "${quick[@]}" -- sh -c '"$@"; exit' - "$PYTHON" -c '
import os, time
try:
    open("held", "w").close()
    time.sleep(100)
finally:
    time.sleep(0.3)
    os.unlink("held")'
eventually test -e held
kill -INT "$job"
ended
check "Ctrl-C lets a program clean up" test "$status" = 130 -a ! -e held
always

cat >pausing <<'END'
#!/bin/sh
echo run >>runs
# Not dash, which shows as waiting and not as stopped while its child of vfork is stopped.
[ -e resumed ] || setsid -w bash -c 'echo $$ >sleeper; until [ -e resumed ]; do sleep 0.02; done'
END
chmod +x pausing
job gemmfault "${quick[@]}" --timeout 2 --margin 1000 --format json -- ./pausing
eventually test -s sleeper
kill -TSTP "$job"
check "Ctrl-Z stops tune and its program's descendants" eventually stopped "$job" "$(cat sleeper)"
sleep 2.2
touch resumed
kill -CONT "$job"
ended
check "...and that run neither times out nor counts" holds "all(.rows[]; .status == \"ok\" and .seconds < 2) and ([.rows[].trials] | add) == $(wc -l <runs) - 1"

trial_of() { pgrep -P "$(pgrep -P "$1")"; }
callers_started() { [ "$(pgrep -c -P "$(trial_of "$job")")" = 2 ]; }
job gemmfault contend --isolate yes --callers 2 --seconds 1 --trials 1 --format json
eventually callers_started
mapfile -t family < <(trial_of "$job" && pgrep -P "$(trial_of "$job")")
kill -TSTP "$job"
check "Ctrl-Z stops contend, its trial and its callers" eventually stopped "$job" "${family[@]}"
sleep 1.6
kill -CONT "$job"
ended
check "...and the trial is run again" row '.trials == 1 and .seconds < 1.5'
job gemmfault contend --isolate yes --callers 2 --seconds 100 --trials 1 --format json
eventually callers_started
mapfile -t family < <(pgrep -P "$(trial_of "$job")")
kill -KILL "$(trial_of "$job")"
ended
check "a killed trial of forked callers is a failed row" holds '.rows[0].reason | test("signal 9")'
check "...with no survivor" all_gone "${family[@]}"

cat >flood <<'END'
head -c 400M /dev/zero >&2
stat -Lc %F /dev/stderr >kind
grep VmHWM "/proc/$(ps -o ppid= -p $PPID | xargs)/status" >peak
printf '\nlast words\n' >&2
exit 3
END
refuses 1 'status 3: last words$' "${quick[@]}" -- sh flood
check "...of a flood of errors only the end is kept" test "$(cat kind)" = fifo -a "$(awk '{ print $2 }' peak)" -lt $((${SANITIZER:+300000 + }20000))
refuses 1 'more than the 4 GiB' "${quick[@]}" --check true --timeout 15 -- sh -c 'truncate -s 5G /dev/stdout; sleep 100'

# The program wins by its variable, and tells its name and arguments.
mkdir lr=0.1
cat >lr=0.1/job <<'END'
printf '%s\0' "$0" "$@" >arguments
[ "$NUMPY_MADVISE_HUGEPAGE" = 0 ] && touch treated || sleep 0.15
END
chmod +x lr=0.1/job
odd=(./lr=0.1/job touch x $'caf\xe9' $'-two\nlines\n\n' "it's 100%!" $'\xf4\x8f\xbf\xa9' 'naïve')
printf '%s\0' "${odd[@]}" >expected
gf "${quick[@]}" --save odd.jsonl -- "${odd[@]}"
check "a script with = in its name and no #! line runs, with the same bytes" cmp arguments expected
check "...and its arguments do not" test ! -e x
gf report odd.jsonl
for shell in sh bash; do
    rm -f arguments treated
    $shell -c "$(grep '^    env ' out)"
    check "the line to paste does the same in $shell" test -e treated -a ! -e x -a "$(cksum <arguments)" = "$(cksum <expected)"
done

for command in trace "${quick[*]}"; do
    rm -f typo.jsonl
    # shellcheck disable=SC2086 # Several words.
    gf $command --save typo.jsonl -- ./typo && gf $command --save typo.jsonl -- true
    check "${command%% *}: a mistyped program does not take the name of --save" exited 0
done

tiny=(-s 32 -r 2 --trials 1 --format json)
echo old >kept
chmod 640 kept
ln -s kept link
attempt bash -c 'ulimit -f 1; exec gemmfault "$@"' - "${tiny[@]}" -o link
check "--output that cannot be written whole leaves the old file" test "$status $(cat kept) $(find . -name '.gemmfault*')" = '1 old '
gf "${tiny[@]}" -o link
check "...and else replaces it, through a link and with its permissions" test -L link -a "$(stat -c %a kept) $(jq -r .command kept)" = '640 run'
ln kept second
cksum kept >before
attempt bash -c 'ulimit -f 1; exec gemmfault "$@"' - "${tiny[@]}" --format markdown -o kept
check "the same holds for a file with two names" test "$status $(cksum kept)" = "1 $(cat before)"
gf "${tiny[@]}" --format csv --columns n -o kept
check "...under all of its names" test "$(tr -d '\r' <second | xargs)" = 'n 32'
given "namespaces are not allowed here" unshare -rm true
mkdir disk
attempt unshare -rm sh -c 'mount -t tmpfs -o size=$PAGE none disk; echo old >disk/f; gemmfault "$@" -o disk/f; cat disk/f; ls -A disk' - sweep -k 1..4 "${tiny[@]}"
check "a full disk leaves the old file, and nothing else" test "$(xargs <out)" = 'old f' -a "$(grep -c 'No space' err)" = 1
always

given "script is not installed" command -v script
attempt timeout 20 script -qec "gemmfault tune -y -- sh -c 'read x </dev/tty'" /dev/null </dev/null
check "a program that reads the terminal is an error, not a hang" test "$status" = 1 -a "$(grep -c 'use the terminal' out)" = 1
always

unsanitized
for files in 5 6 7 8 9; do
    attempt bash -c "exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&-; ulimit -n $files; exec gemmfault \"\$@\"" - "${tiny[@]}"
    check "ulimit -n $files: a result, or the cause" test "$status" = 0 -o "$(grep -c 'ulimit -n' err)" = 1
done
check "...and nine are enough" exited 0
finish
