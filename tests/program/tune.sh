#!/usr/bin/env bash
# tune, on programs whose behaviour under each candidate is arranged.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

cat >program <<'END'
#!/bin/sh
echo "run $LD_PRELOAD" >>runs
cat
case $GLIBC_TUNABLES in
*mmap_max*hugetlb*) exit 3 ;;
*mmap_max*) echo wrong ;;
*hugetlb*) exec sleep 100 ;;
esac
[ "$NUMPY_MADVISE_HUGEPAGE" = 0 ] || sleep 0.2
END
chmod +x program
echo right >input
json tune --candidates glibc-keep,glibc-huge,glibc-keep-huge,numpy-no-huge,fix --trials 2 --timeout 2 --input input \
    --prepare 'echo >>prepared' --check 'test "$(cat)" = right' --save tune.jsonl -- ./program "it's" </dev/null
cp out live.json
reason() { holds "any(.rows[]; .candidate == \"$1\" and .status == \"failed\" and .trials == 0 and (.reason | test(\"$2\")))"; }
check "it succeeds although candidates fail" exited 0
check "it keeps to the number of runs that it announced" test "$(wc -l <runs)" -le "$(sed -n 's/.* up to \([0-9]*\) times.*/\1/p' err)"
check "--prepare comes before every run" test "$(wc -l <prepared)" = "$(wc -l <runs)"
check "a candidate that fails is disqualified" reason glibc-keep-huge 'status 3'
check "so is one that fails --check" reason glibc-keep '--check'
check "and one that hangs" reason glibc-huge timeout
check "the candidate that skips the sleep wins" holds '.best.candidate == "numpy-no-huge" and .best.command == ["env", "NUMPY_MADVISE_HUGEPAGE=0"]'
check "...on fresh runs" holds '.best as $b | any(.rows[]; .role == "confirm" and .speedup == $b.speedup and .trials >= 8 and .verdict == "faster")'
check "...beside fresh runs of fix" holds '.best.runs as $runs | any(.rows[]; .role == "fix-again" and .trials == $runs)'
check "fix reached the program" grep -q 'libgemmfault-recycle.so' runs
gf report tune.jsonl
check "the text sets it against fix" grep -q 'numpy-no-huge was [0-9.]* times as fast as fix' <(tr '\n' ' ' <out)
check "the ranking starts with the fastest, and ends with those that failed" test "$(awk '/^ *[0-9]+ / && !/, again/ { print $2 }' out | sed -n '1p; $p' | xargs)" = 'numpy-no-huge glibc-keep-huge'
# The same run with constructed times.
retimed() {
    jq -c --argjson confirmed "$1" 'if .sample then .sample.seconds = (if .id == 9 then $confirmed else 1 end) + .round / 1000 else . end' tune.jsonl >retimed.jsonl
    jq -c 'if .cases then .cases[1] |= (.axes.candidate = "numpy-no-huge" | .extra.prefix = ["env", "A=a b"]) else . end' retimed.jsonl
}
gf report <(retimed 0.5)
check "the line to paste is quoted for a shell" grep -qF "env 'A=a b' ./program 'it'\\''s'" out
json report <(retimed 1)
check "a leader that is not confirmed is not recommended" holds '.best == null'
gf report <(retimed 1 | jq -sc '(map(.cases // empty)[-1][:2] | .[1].axes.candidate = "fix") as $fresh |
    (.[] | select((.id // 0) < 8) | if .sample and .id == 7 then .sample.seconds = 0.5 else . end), (map(select(.id | IN(8, 9)) | del(.cases)) | .[0].cases = $fresh | .[])')
check "one that had to give its place to fix is named" grep -q 'on fresh runs fix gave .* --candidates numpy-no-huge tries' <(tr '\n' ' ' <out)

json report <(jq -c 'if .sample then .sample.peak_rss_mib = .id else . end' tune.jsonl)
check "the winner's peak is told beside that of the plain runs next to it" holds '.best | [.peak_rss_mib, .plain_peak_rss_mib] == [9, 8]'
given "jemalloc is not installed" test -e "$LIB/libjemalloc.so.2"
unsanitized
json tune --candidates jemalloc --trials 1 --margin 1000 -- sh -c 'grep -c jemalloc /proc/$$/maps >>mapped; true' </dev/null
check "a candidate's malloc is in the program, and not in the plain runs" test "$(grep -c '^0' mapped) $(grep -c '^[1-9]' mapped)" = '2 1'
mkdir hollow && : >hollow/libjemalloc.so.2
LD_LIBRARY_PATH=$PWD/hollow json tune --candidates jemalloc --trials 1 -- true </dev/null
check "one that cannot be loaded is not run" holds '.rows[2] | .status == "unsupported" and .trials == 0'
always

: >runs
refuses 1 'status 5: broken' tune -- sh -c 'echo >>runs; echo broken >&2; exit 5' </dev/null
check "...after one run" test "$(wc -l <runs)" = 1
gf tune --candidates fix -- mkdir once </dev/null
check "a later plain run that fails stops it too" printed 'Stopped without a conclusion'
refuses 1 'memory cap' tune --memory-cap 20M -- sh -c 'head -c 100000000 /dev/zero | tail' </dev/null
refuses 2 'cannot open' tune --input nothing -- true
refuses 1 timeout tune --timeout 0.2 -- sh -c 'sleep 100 & echo $! >child; wait' </dev/null
check "nothing that the program started is left" eventually gone "$(cat child)"
GLIBC_TUNABLES=glibc.malloc.check=0 json tune --candidates glibc-huge -t 1 --trials 1 -- true </dev/null
check "the user's own tunables stay, and threads are tried on request" holds '.rows[2].command[1] == "GLIBC_TUNABLES=glibc.malloc.check=0:glibc.malloc.hugetlb=1" and .rows[3].candidate == "threads-1"'

# Budgets, on a program that is quick with one variable.
printf '#!/bin/sh\necho >>runs\n[ "$NUMPY_MADVISE_HUGEPAGE" = 0 ] || sleep 0.2\n' >sleeper && chmod +x sleeper
# tuned OPTION...: counts the runs afresh.
tuned() {
    : >runs
    json tune "$@" </dev/null
}
ran() { [ "$(wc -l <runs)" = "$1" ] && holds ".runs == ${2:-$1}"; }
tuned -- ./sleeper
check "a program without faults is run once" ran 1
check "...and nothing is recommended" holds '.best == null and .likely == null and .warnings == [] and .rows[0].traced.verdict == "not-faults"'
gf tune -- ./sleeper </dev/null
check "...but --exhaustive is mentioned" printed '--exhaustive'
tuned --candidates numpy-no-huge --runs 3 --save short.jsonl -- ./sleeper
check "--runs 3 makes three" ran 3
check "...and gives a likely one, which is no best" holds '.best == null and (.likely | .candidate == "numpy-no-huge" and .runs == 1 and .faults > 0 and .plain_faults > 0)'
check "...after saying how long it will take" grep -q 'the rest takes at most 2 runs, about' err
gf report short.jsonl
check "...which text marks" printed 'NOT CONFIRMED'
check "...with the way to go on" grep -qE -- '--runs [0-9]+ .*--resume' <(tr '\n' ' ' <out)
tuned --save short.jsonl --resume --runs 8
check "--resume with more runs makes only the new ones, in pairs" ran 4 7
tuned --save short.jsonl --resume --runs 30 -- ./sleeper
check "...and goes on to confirm" ran 8 15
check "...the best" holds '.likely == null and .best.runs == 6 and .best.batch_script == ["export NUMPY_MADVISE_HUGEPAGE=0"]'
gf report short.jsonl
check "...whose fresh runs are in the table" printed 'numpy-no-huge, again +6 '
refuses 2 'another program' tune --save short.jsonl --resume -- ./sleeper other
tuned --exhaustive --runs 4 -- ./sleeper
check "--runs holds against --exhaustive" ran 4
check "...which leaves out what cannot apply" holds '[.rows[].candidate] | index("torch-huge") == null and index("glibc-keep-huge-one-arena") == null and index("tcmalloc-keep") != null'
tuned --candidates numpy-no-huge --time-limit 0.3 -- ./sleeper
check "no run starts that would pass --time-limit" ran 1

unsanitized
given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
[ -n "$skipping" ] || build planted planted.c -O2 -pthread -l:libopenblas.so.0
export OPENBLAS_NUM_THREADS=1
json tune --runs 3 --check true --save refaults.jsonl -- ./planted </dev/null
check "for refaults, fix is tried first" holds '[.rows[].candidate] == ["plain", "plain", "fix"] and (.likely | .candidate == "fix" and .faults * 3 < .plain_faults)'
check "...and is not taken for having been on already" fails warned under-fix
jq -r '.likely.batch_script[]' out >job.sh
attempt sh -c '. ./job.sh; echo "$LD_PRELOAD"'
check "its lines for a batch script preload the recycler" printed libgemmfault-recycle
json tune --save refaults.jsonl --resume --runs 20 </dev/null
# With times that follow the faults.
[ -n "$skipping" ] || json report <(jq -c 'if .sample then .sample.seconds = 1 + .sample.faults / 1e4 + .round / 1e3 else . end' refaults.jsonl)
check "the whole course takes at most 20 runs, and has runners-up" holds '.runs <= 20 and (.best // .likely).speedup > 1 and (.runners_up | length > 0 and all(.command != []))'
json tune --runs 5 -- ./planted family </dev/null
check "one arena is tried where a worker thread allocates" holds 'any(.rows[]; .candidate == "glibc-keep-huge-one-arena")'
json tune --runs 4 -- ./planted halves </dev/null
check "only fix is for a program's own mappings" holds '[.rows[].candidate] | unique == ["fix", "plain"]'
# Stand-ins, which map their memory from a file of that name.
echo '#include <string.h>
#include <sys/mman.h>
void work(void) { for (int i = 0; i < 40; i++) munmap(memset(mmap(0, 8 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 8 << 20), 8 << 20); }' >mapper.c
for pair in libarrow.so.1:arrow-keep-huge,arrow-malloc _polars_runtime.so:polars-keep-huge libduckdb.so:duckdb-keep-huge libpython3.so:cpython-malloc; do
    $CC -shared -fPIC -o "${pair%:*}" mapper.c
    echo 'void work(void); int main(void) { work(); }' | $CC -o mapper -x c - -x none "./${pair%:*}"
    _RJEM_MALLOC_CONF=narenas:1 json tune --runs 5 --check true -- ./mapper </dev/null
    check "${pair#*:}: offered for ${pair%:*}, and no other's" holds "[.rows[].candidate] - [\"plain\", \"fix\"] | unique | join(\",\") == \"${pair#*:}\""
    [[ $pair != *polars* ]] || check "...after the user's own options" holds 'any(.rows[].command[]; startswith("_RJEM_MALLOC_CONF=narenas:1,thp:always"))'
done
always
with_huge_pages
gf fix --thp no -- grep THP_enabled /proc/self/status
check "fix --thp no reaches the program" printed '0$'
always
given "script is not installed" command -v script
: >runs
attempt script -qec 'gemmfault tune -- ./program' /dev/null <<<n
check "on a terminal it asks first" test ! -s runs -a "$(grep -c 'Go ahead' out)" = 1
finish
