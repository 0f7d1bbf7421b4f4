#!/usr/bin/env bash
# What a sweep answers: rules, pivots, baselines and plots, on constructed times, and its libraries.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
tiny=(-s 32 -r 2 --prime no --trials 1)
says() { tr '\n' ' ' <out | tr -s ' ' | grep -qE -- "$1"; }

# planted FILE OPTION...: six rounds in which huge pages halve the time, and a prefault saves two
# thirds of it where beta is not 0 and pages are small.
planted() {
    gemmfault sweep "${tiny[@]}" -t 1 "${@:2}" --save one.jsonl --overwrite >/dev/null 2>&1
    jq -cs '.[0] as $head | ($head | .plan.settings.rounds = 6), (range(6) as $round | .[1:][] |
        ($head.plan.axes + $head.plan.cases[.id - 1].axes) as $case | .round = $round |
        .sample.ms = (1 + (.id * 7 + $round * 5) % 11 / 500) * (if $case.huge == "yes" then 6 else 12 end) /
            (if $case.prefault != "none" and $case.beta != 0 and $case.huge == "no" then 3 else 1 end))' one.jsonl >"$1"
}
planted all.jsonl -k 2,4,8 --beta 0,1 --huge no,yes --prefault none,parallel
rule='.rules | length == 1 and .[0].value == "parallel" and .[0].faster_where == [{"beta": [1], "huge": ["no"]}] and .[0].slower_where == []'
json report all.jsonl
check "a saved sweep has its rule" holds "$rule"
check "...and its effects, largest first" holds '.effects[0] | .axis == "huge" and .depends_on == ["beta", "prefault"] and .speedup_low < .speedup'
gf report all.jsonl
check "the text ends with the rule and the effects" says 'parallel is surely faster where beta is 1 and huge is no, with a speedup of [23]\.[0-9]+ to 3\.0.* the same in 9 of 12 rows.* huge yes against no: 1\.5'
check "...and fits" fits
gf report all.jsonl --format markdown
check "Markdown opens with them" grep -q '^Against prefault=none, parallel is surely faster' <(sed -n 3p out)

json report all.jsonl --baseline 'Huge = on'
check "--baseline asks another question of the file" holds '.settings.baseline == "huge" and [.rows[0, 1, 2].baseline_id] == [3, 4, null] and
    (.rules[0] | .value == "no" and .faster_where == [{"beta": [1], "prefault": ["parallel"]}] and (.slower_where | length) == 2)'
refuses 2 'not an axis with several values' report all.jsonl --baseline type
refuses 2 'not among' report all.jsonl --baseline k=3
refuses 2 'is for a table' report "$top_srcdir/tests/released/diagnose.jsonl" --pivot huge

gf report all.jsonl --pivot beta,HUGE,prefault --format csv
check "--pivot has k down and the settings across" test "$(wc -l <out) $(head -n 1 out | cut -d, -f1,7)" = '4 k,beta=1 huge=no prefault=parallel'
check "...with the times" test "$(sed -n 3p out | cut -d, -f1,7 | cut -c -3)" = 4,4
json report all.jsonl --pivot k --y speedup
check "...or the speedups, beside the rows in JSON" holds '(.rows | length) == 24 and [.pivot[] | [.beta, .huge, (.["k=8"] | round)]] == [[0, "no", 1], [0, "yes", 1], [1, "no", 3], [1, "yes", 1]]'
gf report all.jsonl --pivot beta,huge,prefault
check "a wide pivot fits" fits
check "...and a cell has its speedup" printed ' 4\.[0-9]+ \([23]\.[0-9]+x\)'
refuses 2 "'speed' is not an axis" sweep --pivot speed
refuses 2 'in place of --columns' report all.jsonl --pivot k --columns ms
refuses 2 'takes speedup' sweep --y blas_name

given "xmllint is not installed" command -v xmllint
texts() { [ "$(xmllint --xpath "count(//*[local-name() = 'text'][$2])" out)" = "$1" ]; }
gf report all.jsonl --format svg --plot speedup
check "--plot speedup draws speedups, and not against them" texts 1 ". = 'speedup' and @transform"
check "...of the rows that have one" texts 4 "starts-with(., 'beta=')"
gf report all.jsonl --format svg --plot k --y speedup --panels huge
check "--panels gives a panel to each value" texts 2 ". = 'huge=no' or . = 'huge=yes'"
check "...each with its own lines" texts 2 ". = 'beta=1'"
gf report all.jsonl --format svg --plot bars --y faults --panels k
check "bars take both too" texts 4 ". = 'faults' or starts-with(., 'k=')"
always
refuses 2 'no speedup to plot' sweep "${tiny[@]}" --y speedup --format svg

planted small.jsonl --huge no --beta 0,1 --prefault none,parallel
planted huge.jsonl -H --beta 0,1 --prefault none,parallel
json report small.jsonl huge.jsonl
check "several files give one rule" holds "($rule) and [.rows[] | .file, .baseline_id] == [1, null, 1, 1, 1, null, 1, 3, 2, null, 2, 5, 2, null, 2, 7] and .warnings == []"
check "...and an effect between them says that it is" holds '.effects[] | select(.axis == "huge") | .along_with == ["file"]'
gf report small.jsonl huge.jsonl --format markdown
check "...with every command" test "$(grep -c '^gemmfault sweep' out)" = 2
json report small.jsonl huge.jsonl --baseline huge
check "rows of two runs are not compared silently" warned unlike-rows
json report small.jsonl <(jq -c 'if .conditions then .conditions.variables.OMP_NUM_THREADS = "1" else . end' huge.jsonl)
check "nor are runs with other variables" holds '.warnings[0].message | test("OMP_NUM_THREADS")'
jq -c 'if .machine then .machine.kernel = "2.6" else . end' huge.jsonl >elsewhere.jsonl
refuses 2 'differ in kernel' report small.jsonl elsewhere.jsonl
planted renamed.jsonl -H --beta 0,1 --prefault none,parallel --blas openblas
json report small.jsonl renamed.jsonl
check "one library under two names is one" holds "($rule) and all(.effects[]; .axis != \"blas\") and .warnings == []"
json report small.jsonl <(jq -c 'if .sample then .sample.blas_path = "/newer" else . end' huge.jsonl)
check "...and two under one name are said to be" holds '.runs_differ_in == ["blas_path"]'
planted routines.jsonl --routine gemm,trmm,gemv --beta 1 --huge no --prefault none,parallel
json report routines.jsonl
check "what follows from the routine is not in a rule" holds '.rules[0].faster_where == [{"routine": ["gemm", "gemv"]}]'
refuses 2 'same run' report small.jsonl small.jsonl
json sweep "${tiny[@]}" --like numpy -s 32,800 -k 1 --baseline size
check "nor rows in which another axis followed" holds '.warnings[] | select(.code == "unlike-rows").message | test("huge$")'

unsettled() { jq -c "if .plan then .plan.settings += {sequential: true, time_limit: 30} else .elapsed_seconds = $1 | .sample.ms *= 1 + (.id + .round) % 2 end" all.jsonl; }
json report <(unsettled 10)
check "a sweep that ended with time left and open rows is incomplete" warned incomplete
json report <(unsettled 31)
check "...and not once its time was spent" holds 'all(.warnings[]; .code != "incomplete")'

json sweep --preset prefault --dry-run --blas openblas
check "the prefault preset" holds '(.rows | length) == 48 and .settings.time_limit == 120 and ([.rows[].prefault] | unique) == ["guarded", "none", "parallel"]'
gf -H -M -t 1 --trials 1 -r 2
check "-H -M says why the published gain cannot show" says 'cannot show here: (only one thread|C got no huge pages)'
gf sweep --preset classic "${tiny[@]}" -t 1
check "...and so does the classic preset" says 'cannot show here'
gf -H "${tiny[@]}"
check "...and no other case" fails says 'cannot show here'

given "Debian's builds of OpenBLAS and BLIS are not installed" test -e "$LIB/openblas-openmp" -a -e "$LIB/openblas-serial" -a -e "$LIB/blis-pthread"
given "fewer than two CPUs" test "$(nproc)" -ge 2
json info
check "info lists each build by a short name" holds '.builds[] | select(.name == "openblas-openmp") | .blas_threading == "openmp" and .reason == null'
json sweep "${tiny[@]}" --blas OpenBLAS-OpenMP,blis,openblas-serial --save libraries.jsonl
check "--blas takes those, and libraries run as many threads" holds '.rows[0].blas_threading == "openmp" and .rows[0].threads_used == .rows[1].threads_used'
check "...or are said not to" holds '[.warnings[] | select(.code == "unlike-rows") | .rows[], (.message | test("threads_used"))] == [3, true]'
gf report libraries.jsonl
check "rows are named by library, version and threading" printed '^ *2 +max \([0-9]+\) +BLIS [0-9.]+ pthread '
json sweep "${tiny[@]}" --blas blis,libblis.so.4
check "two names for one library stay apart" holds '.rows[0].blas_label != .rows[1].blas_label'
json sweep --preset prefault --dry-run
check "the preset takes each threaded build once" holds '[.rows[].blas] | unique | contains(["openblas-openmp", "openblas-pthread", "blis-pthread"]) and (index("openblas", "openblas-serial", "blis") // null) == null'
always
refuses 3 'lists the short names' run --blas openblass
finish
