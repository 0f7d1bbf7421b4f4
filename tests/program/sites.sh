#!/usr/bin/env bash
# What trace says of planted allocations. TEST_PYTHONS names further interpreters to try.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers
export OPENBLAS_NUM_THREADS=1

# site FILE NAME MIB CONDITION: that line is a site, with that much faulted, within 5%.
site() { site_at "$1" "$2" "(.faulted_bytes / 1048576 / $3 | near(1; 0.05)) and (${4:-true})"; }
said() { holds ".summary | .verdict == \"$1\" and .next[1] == ${2:-null}"; }
refaults() { echo "(.refaulted_bytes / .faulted_bytes | near($1; 0.02))"; }

build planted planted.c -g -O2 -fomit-frame-pointer -fno-unroll-loops -pthread -l:libopenblas.so.0
traced --save refaults.jsonl -- ./planted
check "C: the line, and the bytes" site planted.c inlined 400 '.blocks == 10 and .bytes_min == 41943040 and .bytes_max == 41943040 and .function == "filled_block" and .huge_share == 0'
check "...of which all but the first block's are refaults" site planted.c inlined 400 "$(refaults 0.9)"
check "...with the frame that it was inlined into" holds ".sites[0].stack[1] | .function == \"refault\" and .line == $(line_of planted.c caller)"
check "...and fix as the next step" said refaults '"fix"'
check "...for the same command" holds '.summary.next == ["gemmfault", "fix", "--", "./planted"]'
check "sites explain it, and a saving can be true" holds '.summary | .explained_share > 0.9 and .saving_seconds_low > 0 and .saving_seconds_low < .saving_seconds and .saving_seconds <= .saving_seconds_high and .saving_seconds_high <= .run_seconds'
check "a program with no BLAS call is no alarm" holds '.rows == [] and .warnings == []'
cp out live.json
build waiting.so waiting.c -shared -fPIC
unsanitized
attempt env LD_PRELOAD="$PWD/waiting.so" gemmfault trace --save waited.jsonl -- true
check "time without a CPU is no part of a fault's price" jq -se 'map(.small_seconds_per_gib) | max | . > 0 and . < 50' waited.jsonl
always
traced --save failed.jsonl -- sh -c 'exit 3'
check "a program that fails is an alarm" warned program-failed
gf report failed.jsonl --format markdown
check "...and gets no all-clear, also when saved" test "$(grep -c 'exited with status 3, so whether they matter .* is unclear' out) $(grep -c 'not the problem' out)" = '1 0'
attempt gemmfault fix -- gemmfault trace --format json -o out.json -- true
cp out.json out
check "a trace says if fix was on already" warned under-fix
json report refaults.jsonl
check "a saved trace names the same sites" diff <(jq -c '.sites | map(del(.cost_seconds))' live.json) <(jq -c '.sites | map(del(.cost_seconds))' out)
gf report refaults.jsonl
check "text advises reuse, and asks for nothing more" test "$(grep -c '  Allocate it once' out) $(grep -c -- ' -g' out)" = '1 0'
check "text opens with the verdict" test "$(head -n 1 out | grep -c '^Page faults cost about .* of this .* run')" = 1
check "...then the site" printed "planted.c:$(line_of planted.c inlined) in filled_block: 10 blocks of 40 MiB"
check "...and fits" fits
gf report refaults.jsonl --table sites --format csv --columns function,blocks
check "--table sites" test "$(head -n 2 out | xargs)" = 'function,blocks filled_block,10'
gf report refaults.jsonl --format folded
check "folded stacks run from the outside in" printed "in main;planted.c:[0-9]+ in refault;planted.c:[0-9]+ in filled_block [0-9]+$"
check "...and their weights are the cost" jq -e ".summary.cost_seconds * 1e6 - $(awk '{ sum += $NF } END { print sum }' out) | fabs < 100" live.json
gf report refaults.jsonl --format svg
check "the plot has the site, and both kinds of fault" test "$(grep -cE '>(planted.c:.* in filled_block|refaults|first touches)</text>' out)" = 3
refuses 2 'only for the result of a trace' run --format folded
refuses 2 'no column' report refaults.jsonl --table sites --columns calls

traced -- ./planted keep
check "blocks that are never freed are first touches" site planted.c keep 200 '.refaulted_bytes == 0'
check "...which huge pages may help" holds '.summary | .verdict == "first-touch" and (.next[1] == "fix") == (.saving_seconds > 0)'
traced -- ./planted halves
check "mappings that are trimmed, and half written" site planted.c mapped 200 "$(refaults 0.9)"
check "...are refaults that neither fix nor tune can cure" holds '.summary | .verdict == "refaults" and .next == null and .saving_seconds == 0'
traced -- ./planted discard
check "memory that madvise gives back" site planted.c mapped 200 "$(refaults 0.8)"
traced -- ./planted grow
check "a block that grows is charged once for each page" site planted.c grow 128 "$(refaults 0)"
for kind in shrink only-read; do
    traced -- ./planted $kind
    check "$kind: refaults that fix would leave" holds '.summary | .verdict == "refaults" and .next == null and .saving_seconds < .cost_seconds / 20'
done
traced -- ./planted heap
check "a heap that is trimmed and grows again refaults" site planted.c heap 200 '.refaulted_bytes / .faulted_bytes | near(0.9; 0.05)'
traced -- ./planted fragments
check "one that only grows does not, whatever is freed in it" site planted.c fragments 93 '.refaulted_bytes == 0'
traced -- ./planted read-first
check "memory that is read before it is written is explained too" holds '.summary.explained_share > 0.9'
traced -- ./planted family
check "a thread" site planted.c inlined 400
check "a forked child that ends by _exit" site planted.c keep 200
check "...needs no guess" holds '.warnings == []'
traced -- ./planted killed
check "a killed program keeps its sites" site planted.c inlined 400
check "...also of blocks in use" site planted.c keep 200
check "...and says that those are inferred" warned sites-incomplete
traced -- ./planted static
check "a static array is unexplained" said unexplained '"tune"'
check "...by its share too" holds '.summary | .explained_share < 0.05 and .unexplained_share > 0.9'
traced -- ./planted accumulate
check "pages that fault twice inside a call are for diagnose" said gemm-faults '"diagnose"'
check "a shape is tied to its caller and its output" holds ".sites[0].row_ids == [1] and (.rows[0] | .caller == \"planted.c:$(line_of planted.c call) in multiply\" and .output_site == \"planted.c:$(line_of planted.c mapped) in mapped\")"
check "...and fix is expected to save the second fault" holds '.summary.saving_seconds > 0'
gf trace --save reads.jsonl -- env OPENBLAS_NUM_THREADS=2 ./planted accumulate
with_read_price() { jq -c "if .type == \"run\" then . += {small_seconds_per_gib: 1, read_first_seconds_per_gib: $1} elif .type == \"tick\" then .seconds += 99 | .system_seconds = 99 else . end" reads.jsonl | gemmfault report /dev/stdin --format json | jq .summary.cost_seconds; }
given "fewer than two CPUs" test "$(nproc)" -ge 2
saving_on_nodes() { jq -c "if .type == \"run\" then . += {numa_nodes: 2, thp_enabled: \"never\", rank: $1} else . end" reads.jsonl | gemmfault report - --format json | jq .summary.saving_seconds; }
check "on several nodes only a rank is promised the prefault" jq -en "$(saving_on_nodes 0) > $(saving_on_nodes null)"
check "threads that read first have that price measured" grep -q '"read_first_seconds_per_gib":[0-9]' reads.jsonl
check "...and each page is charged it" jq -en "($(with_read_price 20) - $(with_read_price 10)) / (10 / 8) - 1 | fabs < 0.1"
always
traced -- ./planted reuse
check "a program that reuses its output" said not-faults
traced -- ./planted flood
check "a quarter of a million stacks and millions of blocks leave room for a later site" site planted.c inlined 400
check "...and stay bounded" test "$(wc -c <out)" -lt 300000
traced -- ./planted many
check "more blocks in use than are followed at once" holds "any(.sites[]; .line == $(line_of planted.c many) and (.faulted_bytes / .blocks / 65536 | near(1; 0.1)) and (.blocks | near(6000; 600)))"
traced -- ./planted lie
check "a wrong unwind table costs only the outer frames" site planted.c lie 40 '(.stack | length) == 1'
traced -- ./planted loader
check "the loader's lock is not needed" site planted.c keep 200
given "jemalloc is not installed" test -e "$LIB/libjemalloc.so.2"
traced -- sh -c 'LD_PRELOAD=$LD_PRELOAD:libjemalloc.so.2 exec ./planted keep'
check "another allocator's own mappings are not counted as well" holds '[.sites[].faulted_bytes] | add / 1048576 | near(200; 10)'
always
given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
traced -- gemmfault fix -- ./planted
check "under fix, the refaults are gone" holds '[.sites[].refaulted_bytes] | add < 50e6'
always

strip -g -o stripped planted
traced -- ./stripped keep
check "without debug information: the function and the object" holds '.sites[0] | .file == null and .line == null and .function == "keep" and (.object | endswith("/stripped"))'
gf trace -- ./stripped
check "...and text says how to get lines" exited 0 'compile the program with -g'
mkdir bare && cp "$builddir"/{gemmfault,libgemmfault.so,libgemmfault-sites.so} bare/
given "gemmfault is installed on this machine" test ! -e /usr/local/lib/gemmfault
attempt bare/gemmfault trace -- ./planted keep
check "without the module for symbols it says so" exited 0 'no names, because gemmfault-symbols.so'
always

given "there is no C++ compiler" g++ -g -O2 -o vector "$helpers/planted.cpp"
traced -- ./vector
check "C++: the user's line, not the header's" site planted.cpp vector 240 '.function == "model::step"'
check "...and on through a realigned frame" holds "any(.sites[0].stack[]; .line == $(line_of planted.cpp main) and .function == \"main\")"
always
given "gfortran is not installed" gfortran -g -O1 -o solver "$helpers/planted.f90"
traced -- ./solver
check "Fortran: the line of the allocate" site planted.f90 work 240 '.function == "step"'
always

for python in "$PYTHON" "$EXTRAS"/{python,free-threaded}/bin/python3 ${TEST_PYTHONS:-}; do
    given "$python is not installed" test -x "$python"
    traced -- "$python" "$helpers/planted.py"
    check "$python: in a thread, without the GIL" site planted.py thread 160 '.source == "block = libc.malloc(BLOCK)  # site: thread" and .language == "python"'
    check "$python: in a constructor that has warmed up" site planted.py constructor 120 '[.stack[] | select(.line).function] == ["__init__", "construct", "<module>"]'
    given "a free-threaded build has its own allocator for objects" fails grep -q free-threading <("$python" -VV)
    check "$python: the line and the function" site planted.py plain 320 '.function == "étape" and any(.stack[]; .function == "generate")'
    check "$python: the caller of the standard library" site planted.py library 120
    always
done
given "NumPy is not installed" "$PYTHON" -c 'import numpy'
traced -- "$PYTHON" -c 'import numpy'
check "an import is start-up" holds '.summary.verdict == "not-faults" and .summary.startup_share > 0.8 and .sites[0].startup and .sites[0].line == 1'
always
build pretender.so pretender.c -shared -fPIC -fno-builtin
for version in 3.12.1 3.99.0; do
    PRETEND=$version LD_PRELOAD=./pretender.so traced -- ./planted keep
    check "an interpreter that says $version, and is nothing like it, gives native frames" holds 'any(.sites[]; .function == "allocate" and .blocks == 2)'
done

# priced RANK RUN-SECONDS [CHANGE]: the trace of refaults, where a GiB costs one second.
refaults=$top_srcdir/tests/program/golden/refaults.jsonl
priced() {
    jq -c "if .machine then .plan.settings.seed = $1 | .machine.cpus_usable = 8 | .machine.thp_enabled = \"never\" | .machine.cpu_quota = null | .machine.free_page_reporting = ${cold:-false} else . end
        | if .cases then .cases[1].axes = {rank: $1, host: \"node$1\"} else . end
        | if .sample.small_seconds_per_gib then .sample += {small_seconds_per_gib: 1, huge_seconds_per_gib: 0.25, yield_seconds: 0, process_concurrency: 1}
          elif .sample.seconds then .sample += {seconds: $2, system_seconds: 1}
          elif .sample.faulted_bytes > 1e8 then .sample += {faulted_bytes: 419430400, refaulted_bytes: 377487360, curable_bytes: 377487360, faulting_threads: 1} else . end
        | if .sample then .sample |= (${3:-.}) else . end" "$refaults"
}
costs() { holds ".sites[0].cost_seconds * 1024 | near($1; 2)"; }
json report <(priced 0 1)
check "a cost is bytes times their price" costs 400
check "...and the saving is that of the refaults, less clearing" holds '.summary.saving_seconds * 1024 | near(300; 2)'
check "...at most twice as dear, where there is system time to spare" holds '.summary.saving_high_seconds * 1024 | near(690; 5)'
json report <(priced 0 1 'if .seconds then .system_seconds = 0.4 else . end')
check "...and hardly dearer where there is none" holds '.summary.saving_high_seconds * 1024 | near(384; 5)'
json report <(priced 0 1 'if .faulted_bytes > 1e8 then .huge_share = 1 else . end')
check "huge pages have their own price" costs 100
json report <(priced 0 1 'if .faulted_bytes > 1e8 then .faulting_threads = 4 else . end')
check "threads that fault at once share the time" costs 100
json report <(cold=true priced 0 1)
check "where the host takes memory back, first touches may pay for that" costs 440
json report <(cold=true priced 0 1 'if .yield_seconds then .yield_seconds = 0.9 else . end')
check "...but not out of the time that threads spin" costs 400
json report <(priced 0 1 'if .seconds then .system_seconds = 0.1 else . end')
check "no cost far outruns the system time" holds '.summary.cost_seconds < 0.2'
gf report <(priced 0 4 'if .faulted_bytes > 1e8 then .huge_share = 1 elif .seconds then . + {faults: 300, user_seconds: 4, system_seconds: 0.1} else . end') --margin 2.3
check "refaults that recycling would hardly pay for are not put down to the program's own mappings" printed 'save too little'
json report <(priced 0 100)
check "the same faults in a long run are not the problem" said not-faults

json report <(head -n 3 "$refaults")
check "a file that has lost its stacks gets no verdict" holds '.summary.verdict == null and .warnings[0].code == "incomplete"'
json report <(priced 0 1) <(priced 1 1 | jq -c 'if .machine then .program = ["other"] else . end')
check "traces of different commands get no command to paste" holds '.summary | .verdict == "refaults" and .next == null'

for rank in 2 0 1; do priced $rank $((rank + 1)) "if .faulted_bytes > 1e8 and $rank != 1 then .faulting_threads = 2 else . end" >rank$rank; done
json report rank2 rank0 rank1 --save job.jsonl
check "a merged trace has each rank, in order" holds '[.ranks[] | [.rank, .host, .seconds]] == [[0, "node0", 1], [1, "node1", 2], [2, "node2", 3]] and .summary.job_seconds == 3 and .summary.run_seconds == 6'
check "...and their sites together" holds '.sites[0].blocks == 30'
cp out merged.json
json report job.jsonl
check "...and can be saved" diff <(jq -c '[.ranks, .summary.verdict]' merged.json) <(jq -c '[.ranks, .summary.verdict]' out)
gf report job.jsonl
check "text tells the spread, the job's time and the worst rank" test "$(tr '\n' ' ' <out | grep -cE '3 ranks about 0.20 s to 0.39 s of this 3.0 s job.* 1 +node1 [ 0-9.]+ worst')" = 1
gf report job.jsonl --table ranks --format tsv
check "--table ranks" test "$(cut -f1,2 out | xargs)" = 'rank host 0 node0 1 node1 2 node2'
for rank in 0 1; do OMPI_COMM_WORLD_RANK=$rank gf trace --save calls.jsonl -- ./planted accumulate; done
check "a rank labels every line that it prints" test -s err -a "$(grep -vc '^\[rank 1\] ' err)" = 0
json report calls.0.jsonl calls.1.jsonl --save calls.jsonl
check "merged shapes keep their sites" holds '.sites[0].row_ids == [1] and .rows[0].calls == 8'
json sweep --shapes calls.jsonl --dry-run
check "a merged trace can be replayed" row '.n == 2048 and .beta == 1'
json report "$top_srcdir/tests/released/trace.jsonl"
check "a trace without sites gets no verdict" holds '.summary.verdict == null and .summary.cost_seconds == null and .sites == []'
finish
