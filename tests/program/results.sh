#!/usr/bin/env bash
# tune leaves a program's input, results and files as they are, and recommends only what it checked.
# shellcheck disable=SC2016 # The programs are for inner shells.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
exec </dev/null
# What the checks write is no file of the program's.
mkdir work
inside() { (cd work && exec "$@"); }

# tuned SCRIPT [OPTION...]: in it, $kept is set under glibc-keep, which also skips a sleep.
tuned() {
    attempt inside gemmfault tune --format json --candidates glibc-keep --runs 3 "${@:2}" -- \
        sh -c 'kept=$GLIBC_TUNABLES; [ -n "$kept" ] || sleep 0.1; '"$1"
}
recommended() { holds '.verified and .likely.candidate == "glibc-keep" and .needs_check == null'; }
needs_check() { holds '(.verified | not) and .likely == null and .best == null and .needs_check.candidate == "glibc-keep"'; }
disqualified() { holds '.likely == null and .needs_check == null and (.rows[2] | .status == "failed" and .speedup == null and (.reason | test("output differs")))'; }

tuned 'echo 78'
check "a candidate that prints the same number is recommended" recommended
tuned 'echo 78${kept:+e231}'
check "one that prints another is disqualified, with no option" disqualified
tuned 'echo 78; echo 78; [ -z "$kept" ] || echo 78'
check "so is one that prints a line more" disqualified
tuned 'echo "sum = $([ -n "$kept" ] && echo NaN || echo 78)"'
check "...or NaN" disqualified
tuned 'seq 5000 | sed "s/^4321$/&${kept:+0}/"'
check "...or one other number in thousands" disqualified
tuned 'if [ -n "$kept" ]; then seq 50 | tac; else seq 50; fi | sed "s/^/rank /"'
check "the order of lines, which ranks and threads change, does not count" recommended

for timed in 'took 0.$$ s' 'in $$ms' 'elapsed=$$' 'time (s): $$' 'at 12:00:$$' '$$ MB/s, peak $$ MiB' 'time: ${kept:+0.}2'; do
    tuned "echo \"sum 78, $timed\""
    check "'$timed' is no result" recommended
    tuned "echo \"sum 78\${kept:+1}, $timed\""
    check "...and hides none" disqualified
done
tuned 'echo "s = 78${kept:+1} min 3"'
check "a result may be named like a unit" disqualified
tuned 'echo 78${kept:+1}; echo $$'
check "beside a number that always differs, the others are still compared" disqualified
tuned 'echo 78; echo $$'
check "...but that number may be the result, so the candidate needs --check" needs_check
tuned 'echo 78; case $kept in *hugetlb*) echo 1 ;; esac' --candidates glibc-keep-huge --runs 4
check "so it does if another candidate changed the output" needs_check
tuned 'echo done with float64'
check "...or if no number is printed" needs_check
tuned 'echo 78${kept:+1}' --any-output --save ../any.jsonl
check "...and with --any-output, which disqualifies nothing" needs_check
gf report any.jsonl
check "the text says so, and gives no line to paste" test "$(grep -c '^Needs --check: glibc-keep' out) $(grep -c GLIBC_TUNABLES out)" = '1 0'
tuned 'echo 78.${kept:+1}' --check 'grep -q ^78'
check "--check takes the place of the comparison" recommended
tuned 'echo 78.${kept:+1}' --check 'grep -q ^78' --same-output
check "...unless both are asked for" disqualified
refuses 2 contradict tune --same-output --any-output -- true
attempt inside gemmfault tune --format json --candidates numpy-no-huge --runs 3 -- sh -c '[ "$NUMPY_MADVISE_HUGEPAGE" = 0 ] || sleep 0.1'
check "a candidate that leaves new memory zero needs no check" holds '(.verified | not) and .likely.candidate == "numpy-no-huge"'
tuned 'echo 78; [ "$(echo >>../count; wc -l <../count)" -lt 5 ] || [ -z "$kept" ] || echo 1' --runs 20
check "a leader that goes wrong on fresh runs is dropped at once" holds '.best == null and .likely == null and .runs == 7'

tuned 'echo "78${kept:+1}" >result.txt'
check "a file that the program writes is compared too" disqualified
check "...and the plain run's is left" grep -qx 78 work/result.txt
check "...as it says at the start" grep -q 'files that it writes are written each time' <(head -n 1 err)
tuned 'mkdir -p out; printf "\0${kept:+1}" >out/data'
check "so is one that is not text, in a folder" disqualified
tuned '[ -e cache ] || echo $$ >cache; printf "\0" >out/data'
check "the same file verifies a result, whatever only the first run writes" recommended
for runs in 3 4 7 15 16; do
    : >order
    tuned 'echo "${kept:-plain}" >>../order; echo 1' --runs $runs --trials 2
    check "with --runs $runs, a plain run comes last" test "$(tail -n 1 order)" = plain -a "$(wc -l <order)" -le $runs
done

# interrupted SIGNAL SCRIPT: signals tune whenever the program makes the file "waiting".
interrupted() {
    rm -f waiting result
    gemmfault tune --candidates glibc-keep -- sh -c "$2" >out 2>err &
    local tuning=$!
    while eventually test -e waiting -o ! -d /proc/$tuning && rm waiting; do
        kill "-$1" $tuning
        eventually grep -q 'once more' err
    done 2>/dev/null
    status=0
    wait $tuning || status=$?
}
for signal in INT TERM; do
    interrupted $signal 'echo "${GLIBC_TUNABLES:-plain}" >result; [ -z "$GLIBC_TUNABLES" ] || { : >waiting; sleep 60; }'
    check "after SIG$signal under a candidate, a plain run's file is left" test "$(cat result) $status" = "plain $((128 + $(kill -l $signal)))"
done
interrupted INT '[ ! -e result ] || { : >waiting; sleep 60; }; : >result'
check "a second interrupt ends that run, and the files are said to be doubtful" exited 130 'may be a candidate'

seq 40000 >deck
reads() {
    : >sums
    gemmfault tune --candidates glibc-keep,fix --runs 4 -- sh -c "$1 | cksum >>sums" >out 2>err
    test "$(uniq -c sums | xargs)" = "4 $2"
}
check "every run reads a redirected file" reads cat "$(cksum <deck)" <deck
after_a_line() { read -r _ && reads "$@"; }
rest=$(tail -n +2 deck | cksum)
check "...from where it stood" after_a_line cat "$rest" <deck
check "...and a pipe" reads cat "$(cksum <deck)" < <(cat deck)
check "...also one that never ends" reads 'head -n 3' "$(printf 'y\ny\ny\n' | cksum)" < <(yes)
mkfifo silent
check "...or that says nothing, and is not read" reads true "$(cksum)" <>silent

given "there is no Fortran compiler" gfortran -O1 -o unwritten "$top_srcdir/tests/helpers/unwritten.f90"
unsanitized
attempt inside gemmfault tune --format json --candidates fix,glibc-keep --runs 4 -- ../unwritten
check "a program that adds to new arrays disqualifies glibc-keep, and not fix" holds '[.rows[2, 3].status] == ["ok", "failed"]'
always
given "Open MPI is not installed" command -v mpirun.openmpi
attempt mpirun.openmpi --allow-run-as-root --oversubscribe -n 2 gemmfault tune -- touch 'a rank'
check "inside mpirun it refuses, and gives the right command" grep -qF "gemmfault tune -- mpirun -n 2 touch 'a rank'" err
check "...having run nothing" test ! -e 'a rank'
finish
