#!/usr/bin/env bash
# The BLAS calls that trace lists, on real clients.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers

calls() { holds "[.rows[] | select($1) | .calls] | add == $2"; }

build client client.c -pthread -l:libblas.so.3 || build client client.c -pthread -l:libopenblas.so.0

given "NumPy and SciPy are not installed" "$PYTHON" -c 'import scipy.linalg'
traced -- "$PYTHON" "$helpers/client.py" dot
check "np.dot faults before its call, and those are counted outside" holds '.rows[0].fresh_calls == 0 and .summary.outside_faults > 1000'
check "...but are charged to the line of the call, as its output" holds 'any(.sites[]; (.file // "" | endswith("/client.py")) and .row_ids == [1]) and (.rows[0] | .caller == .output_site)'
always

# The threads of a BLAS wait for each other, which is slow beside another test.
export OPENBLAS_NUM_THREADS=1
traced -- ./client family
check "threads, forks and child programs are followed" calls '.n == 512' 300
check "concurrent calls are called ambiguous, if any were" holds '(.rows[0].ambiguous_calls > 0) == (any(.warnings[]; .code == "concurrent-calls") and .summary.outside_faults == null)'
traced --save killed.jsonl -- ./client killed
check "a killed program keeps its record" holds '.rows[0] | .calls == 50 and .fresh_calls == 1'
check "...and its death" exited 137
traced -- ./client shapes
check "two million shapes stay bounded, and all are counted" holds '(.rows | length) <= 8194 and .summary.calls == 2000050 and .rows[0].n == 512'
check "...with a warning" warned too-many-shapes

build host plugins.c -ldl
build wide.so fake_blas.c -shared -fPIC -Dscipy_dgemm_64_=dgemm_ -Dscipy_ddot_64_=ddot_
build vague.so fake_blas.c -shared -fPIC -Dscipy_dgemm_64_=dgemm_
build narrow_plugin.so plugins.c -shared -fPIC -DPLUGIN=int32_t -l:libopenblas.so.0
build wide_plugin.so plugins.c -shared -fPIC -DPLUGIN=int64_t "$PWD/wide.so"
build vague_plugin.so plugins.c -shared -fPIC -DPLUGIN=int64_t "$PWD/vague.so"
build fake.so fake_blas.c -shared -fPIC
build wheel_plugin.so plugins.c -shared -fPIC -DPLUGIN=int64_t -Ddgemm_=scipy_dgemm_64_ "$PWD/fake.so"
traced -- ./host ./narrow_plugin.so ./wide_plugin.so ./narrow_plugin.so ./wheel_plugin.so
check "private libraries of both widths each get their own calls" holds '[.rows[] | [.n, .k, .calls, (.blas | test("openblas"))]] | sort == [[128, 1, 1, false], [128, 1, 1, false], [128, 1, 2, true]]'
check "...and compute rightly" test "$(tr -d '\n' <printed)" = 9999
traced -- ./host ./vague_plugin.so
check "an unknown width is forwarded, and not interpreted" holds '.rows[0] | .calls == 1 and .n == null and .fresh_calls == null'
check "...with a warning" warned unknown-width

build batch.so batch_blas.c -shared -fPIC
build batches batch_client.c ./batch.so
traced -- ./batches
check "batches, gemmt and capitals are seen, with their faults" holds "[.rows[] | [.routine, .n, .k, .batch, .calls, .fresh_calls, (.total_faults * $PAGE / 524288 | round)]] | sort ==
    [[\"dgemm\", 256, 2, null, 1, 1, 1], [\"dgemm_batch\", 256, 2, 3, 1, 1, 3], [\"dgemm_batch_strided\", 256, 2, 4, 1, 1, 4], [\"dgemmt\", 256, 2, null, 1, 1, 1]]"
check "...and forwarded intact" same_results ./batches
check "a product that is imported and not seen is named" holds '.summary.unseen_routines == ["dsyr2k_"]'
build batch.so batch_blas.c -shared -fPIC '-DCONFIGURATION="OpenBLAS 0.3.23 DYNAMIC_ARCH"'
traced -- ./batches old
check "a gemmt with one argument more is forwarded whole" same_results ./batches old
check "...and only timed" holds '.rows[0] | .calls == 1 and .n == null'
mkdir 'a,b' && cp fake.so 'a,b/' && cp fake.so 'a,b/libmkl_rt.so.2' && : >'a,b/libmkl_intel_ilp64.so.2'
once -T d -s 8 --blas 'a,b/fake.so'
check "run takes a path with a comma" row .verified
once -T d -s 8 --blas 'a,b/libmkl_intel_ilp64.so.2'
check "an interface layer of MKL is loaded through libmkl_rt" row '.blas_path | test("libmkl_rt")'

ln -s /bin/true nearby
refuses 2 'diagnose takes no program' diagnose -- ./nearby
for command in trace fix; do
    attempt env LD_PRELOAD=libm.so.6 gemmfault $command -- sh -c 'cat; echo "$LD_PRELOAD"; exit 42' <<<input
    check "$command: the exit status is the program's" exited 42
    check "$command: input, output and LD_PRELOAD are its own" test "$(sed 's/.*://' out | xargs)" = 'input libm.so.6'
    gf $command -- sh -c 'ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    check "$command: so are its descriptors and signals" diff out <(sh -c 'ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status')
    refuses 127 'cannot run' $command -- ./nothing
    refuses 126 'cannot run.*put its interpreter' $command -- ./plain
    refuses 127 'cannot run.*put \./ before' $command -- nearby
    refuses 127 'cannot run.*set a variable' $command -- NAME=/value true
    refuses 125 'no option' $command --wrong -- true
    refuses 125 'needs a program' $command
done
gemmfault trace -- sh -c 'trap "exit 7" USR1; touch ready; while :; do sleep 0.05; done' 2>err &
eventually test -e ready
kill -USR1 $!
wait $!
status=$?
check "trace passes signals on" exited 7

attempt setsid -w gemmfault trace -- ./client signal
check "...but not a second time when they were sent to the whole group" test "$(cat out)" = 1
given "a sanitizer's runtime must be preloaded first" test -z "$SANITIZER"
LD_PRELOAD=$($CC -print-file-name=libopenblas.so.0) traced -- ./client fifty
check "a preloaded BLAS is seen" calls '.n == 512' 50
always

for rank in 0 1 2; do
    OMPI_COMM_WORLD_RANK=$rank gf trace --save ranks.jsonl -- ./client fifty
done
json report ranks.0.jsonl ranks.1.jsonl ranks.2.jsonl
check "each rank saves its own file, and report merges them" holds '(.rows | length) == 1 and .rows[0].calls == 150 and .rows[0].fresh_calls == 3 and .summary.runs == 3'
mapfile -t suggested < <(jq -r '.summary.diagnose[2:][]' out)
once "${suggested[@]}"
check "the suggested command carries the shape and the library" row '[.n, .k, .type, .beta] == [512, 1, "d", 1] and .blas == .blas_path'
# reshaped ID CHANGE FILE: the trace with the counts of one shape changed.
reshaped() { jq -c "if .type == \"call\" and .id == $1 then . += $2 else . end" "$3"; }
json report <(reshaped 1 '{huge_share: 0.2, huge_samples: 1}' ranks.0.jsonl) <(reshaped 1 '{huge_share: 0.6, huge_samples: 3}' ranks.1.jsonl)
check "merged huge-page shares are weighted by their samples" holds '.rows[0].huge_share | near(0.5; 1e-9)'
check "the faults in and outside calls add up" holds '.summary | .call_faults > 0 and .call_faults + .outside_faults == .run_faults'
traced --min-size 1G -- ./client fifty
check "what was only counted has no time, not 0" holds '.summary | .calls == 50 and .call_seconds == null and .call_faults == null'
gf trace --save all.jsonl -- ./client all
check "the report goes to standard error, and fits" test "$(grep -cE 'gemm|syrk' err)" -gt 8 -a "$(grep -v 'gemmfault diagnose' err | wc -L)" -le 100
json report <(reshaped 1 '{fresh_calls: 0, total_seconds: 9}' all.jsonl | jq -c 'if .axes.measured then .axes.k = input_line_number + 1000 else . end' | reshaped 2 '{fresh_calls: 1, calls: 1, total_seconds: 5}' /dev/stdin)
check "the worst shape is the one whose fresh calls took longest" holds '(.rows[] | select(.total_seconds == 5) | .k | tostring) as $k | .summary.diagnose | index(["-k", $k])'
json sweep --shapes all.jsonl --prefault none,touch --trials 1 -r 1
check "sweep replays every shape that does something" holds '(.rows | length) == 34 and all(.rows[]; .verified)'
gf report <(jq -c 'if .calls and (.total_seconds | not) then .calls = 1e9 elif .type == "tick" then .seconds += 500 | .busy_seconds += 500 else . end' all.jsonl)
check "where faults are not the problem, tiny calls get a hint" printed 'tiny BLAS calls'
gf report <(jq -c 'if .type == "run" then .yield_seconds = 400 elif .type == "tick" then .seconds += 500 | .busy_seconds += 500 | .system_seconds = 900 else . end' all.jsonl)
check "...and so do spinning threads" printed 'idle BLAS threads'
json sweep --shapes all.jsonl --like numpy --dry-run
check "--like fills in only what a trace does not tell" holds '([.rows[].type] | unique) == ["c", "d", "s", "z"] and all(.rows[]; .alloc == "malloc") and any(.rows[]; .type == "z" and .huge == "no")'
json diagnose --shapes killed.jsonl --trials 1 -r 2
check "diagnose replays the worst" holds '.rows[0] | .n == 512 and .beta == 1'

finish
