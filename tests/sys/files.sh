#!/usr/bin/env bash
# A file is replaced only by something whole, and never if the command needs it.
# shellcheck disable=SC2016 # The programs are for inner shells.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
exec </dev/null
released=$top_srcdir/tests/released
tiny=(-s 16 -r 1 --trials 1)
cp "$released/sweep.jsonl" old.jsonl
PMI_RANK=0 gf trace --save part.jsonl -- true
PMI_RANK=1 gf trace --save part.jsonl -- true
mv part.0.jsonl first.jsonl && mv part.1.jsonl second.jsonl

# kept OPTION OLD WRAPPER... -- ARGUMENT...: the command fails, and changes nothing in its folder.
kept() {
    local option=$1 old=$2 wrapper=() replacing=()
    shift 2
    for (( ; $#; )); do
        [ "$1" != -- ] || break
        wrapper+=("$1")
        shift
    done
    [ "$option" != --save ] || replacing=(--overwrite)
    mkdir -p place && cp "$old" place/f && chmod u+w place/f
    "${wrapper[@]}" gemmfault "$2" "$option" place/f "${replacing[@]}" "${@:3}" 2>&1 | tee err >out
    test "${PIPESTATUS[0]}" != 0 -a "$(ls -A place)" = f && cmp "$old" place/f && grep -qE -- "$cause" err
}
limited() { (ulimit -f 0 && exec "$@"); }
# The old file is copied to a disk that then has no room, and back.
on_full_disk() {
    unshare -Urm sh -c 'cp place/f held && mount -t tmpfs -o size=256k none place && cp held place/f || exit 0
        cat /dev/zero >place/filler 2>/dev/null
        "$@"
        status=$?
        rm place/filler && rm -rf after && cp -r place after && umount place && cp -rT after place && exit $status' sh "$@"
}

cause='libnosuch|nosuch'
for command in run sweep diagnose 'contend --work gemm'; do
    # shellcheck disable=SC2086 # Several words.
    check "$command without its library keeps the old file" kept --save old.jsonl -- $command --blas libnosuch.so
done
for command in trace tune; do
    check "$command without its program does too" kept --save old.jsonl -- $command -- ./nosuch
    check "...and that of --output" kept --output /etc/passwd -- $command -- ./nosuch
done
writers=("run ${tiny[*]}" "sweep ${tiny[*]}" "diagnose ${tiny[*]}" 'contend --trials 1 --seconds 0.002'
    'ipi --method syscall --busy 0 --trials 1 --seconds 0.002' 'trace -- true' 'tune -- true' 'report first.jsonl second.jsonl')
echo earlier >old.txt
for trouble in limited on_full_disk; do
    [ $trouble = limited ] || given "no file system can be mounted in a user namespace" unshare -Urm mount -t tmpfs none place
    cause='cannot write place/f: (File too large|No space left)'
    for command in "${writers[@]}"; do
        # shellcheck disable=SC2086 # Several words.
        check "${command%% *} --save, $trouble, keeps the old file" kept --save old.jsonl $trouble -- $command
    done
    for command in "${writers[@]}" info "compare old.jsonl $released/sweep.jsonl"; do
        # shellcheck disable=SC2086 # Several words.
        check "${command%% *} --output, $trouble, keeps the old file" kept --output old.txt $trouble -- $command
    done
done
always
cp old.jsonl linked.jsonl && chmod 640 linked.jsonl && ln linked.jsonl other-name
limited gemmfault sweep "${tiny[@]}" --save linked.jsonl --overwrite 2>&1 | cat >err
check "so it is with a file that has two names" cmp old.jsonl linked.jsonl
gf sweep "${tiny[@]}" --save linked.jsonl --overwrite
check "...both of which get a whole new one" test "$(wc -l <other-name) $(stat -c %a linked.jsonl)" = '2 640'
(ulimit -f 8 && exec gemmfault sweep -s 16 -r 1 --trials 40 --save grown.jsonl) 2>&1 | cat >err
json report grown.jsonl
check "a file that can grow no further ends with a whole line" holds '.rows[0].trials > 0 and all(.warnings[]; .code != "cut-line")'

gf sweep "${tiny[@]}" --save new.jsonl --blas libnosuch.so
gf sweep "${tiny[@]}" --save new.jsonl
check "a run that came to nothing leaves its name free" exited 0
gf trace --save taken.jsonl -- sh -c 'echo theirs >taken.jsonl'
check "a name that is taken meanwhile stays so" grep -qx theirs taken.jsonl
check "...and the result goes beside it" gemmfault report "$(grep -o '/[^ ]*taken\.jsonl\.[0-9]*' err)"

for plot in '-k 1..201 --plot bars' '-k 1..3 -m 1..33 --plot k' '-t 1,2 -m 1..33 --plot threads'; do
    # shellcheck disable=SC2086 # Several words.
    refuses 2 'a plot holds at most' sweep "${tiny[@]}" $plot --format svg --save unmeasured.jsonl
done
check "...before anything is measured" test ! -e unmeasured.jsonl
gf sweep "${tiny[@]}" -k 777 -o /dev/full --format json
check "a result that cannot be written is shown all the same" test "$status $(grep -c 'k=777' err)" = '1 1'

{ echo; jq -cS . old.jsonl; } >sorted.jsonl
echo 'echo 1' >model.sh
cp /bin/true program
cp "$released/trace.jsonl" shapes.jsonl
before=$(cat sorted.jsonl model.sh program shapes.jsonl first.jsonl | cksum)
refuses 2 'would overwrite' report sorted.jsonl -o sorted.jsonl
refuses 2 'would overwrite saved results' report old.jsonl -o sorted.jsonl
refuses 125 'reads or runs' trace -o model.sh -- sh model.sh
refuses 125 'reads or runs' trace --save model.sh --overwrite -- sh -c '. ./model.sh'
PATH=$PWD:$PATH refuses 125 'reads or runs' trace -o program -- program
refuses 2 'reads or runs' tune -o model.sh --check 'sh model.sh' -- true
refuses 2 'reads or runs' tune -o model.sh --input model.sh -- cat
# shellcheck disable=SC2094 # That is the slip.
refuses 2 'reads or runs' tune -o model.sh -- cat <model.sh
refuses 2 'reads or runs' sweep --shapes shapes.jsonl --save shapes.jsonl --overwrite
refuses 2 'reads or runs' report first.jsonl second.jsonl --save first.jsonl --overwrite
gf tune --save script.jsonl -- sh model.sh
refuses 2 'reads or runs' tune --save script.jsonl --resume -o model.sh
check "...and all those files are as they were" test "$before" = "$(cat sorted.jsonl model.sh program shapes.jsonl first.jsonl | cksum)"

mkdir links && ln -s ../pointed.txt links/report && ln -s ../pointed.jsonl links/saved
gf sweep "${tiny[@]}" -o links/report --blas libnosuch.so --columns nosuch
gf sweep "${tiny[@]}" -o links/report --save links/saved
check "a link that leads to no file yet is written through" test -L links/report -a -s pointed.txt -a -L links/saved -a -s pointed.jsonl
echo earlier >log
gemmfault sweep "${tiny[@]}" --save /dev/stdout --overwrite -o /dev/null >>log
check "/dev/stdout is added to, where the shell says so" test "$(head -n 1 log) $(wc -l <log)" = 'earlier 3'
gemmfault sweep "${tiny[@]}" --save - --format tsv --columns k >log
check "...and shared with the report" test "$(cut -c 1-5 log | xargs -d '\n')" = '{"for {"id" k 32'
gf trace -o - --format json -- true
check "-o - is standard output" holds '.command == "trace"'
json report - <old.jsonl
check "a file named - is standard input" holds '.command == "sweep"'
refuses 125 'looks like an option' trace --save --overwrite -- true
refuses 2 'looks like an option' sweep -o -k 4
check "...and no file gets such a name" test ! -e - -a ! -e --overwrite -a ! -e -k
once -s 16 --beta -1 --save=-odd
check "a negative number, and anything after =, is a value" test -s ./-odd -a "$(jq .rows[0].beta out)" = -1

gf tune --candidates glibc-keep --runs 3 --save shared.jsonl -- true
given "script is not installed" command -v script
mkfifo answers
script -qec 'gemmfault tune --save shared.jsonl --resume --runs 5' /dev/null >asked <>answers &
eventually grep -q 'Go ahead' asked
refuses 1 'another run is writing' tune --save shared.jsonl --resume --runs 5
refuses 1 'another run is writing' tune --save shared.jsonl --overwrite -- true
[ -n "$skipping" ] || echo y >answers
wait
json report shared.jsonl
check "...while the first waits at its question, and its file opens afterwards" holds '.runs >= 3'
always

unsanitized
confined() { (ulimit -v 200000 && exec gemmfault "$@"); }
truncate -s 1500M zeros
attempt confined report zeros
check "a line without end is refused by the limit on a line" exited 1 'line 1: .*a line of it 128 MiB'
head -n 2 old.jsonl >holed && truncate -s 1500M holed && { echo; tail -n +3 old.jsonl; } >>holed
attempt confined report holed
check "...also inside a file" exited 1 'line 3: .*128 MiB'
finish
