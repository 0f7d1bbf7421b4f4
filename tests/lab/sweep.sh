#!/usr/bin/env bash
# sweep, its formats, and its saved files.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
tiny=(-s 32 -r 2 -t 1)

json sweep --dry-run -k '1..3, 8..32x2,100..132+16,5'
check "lists and ranges" holds '[.rows[].k] == [1,2,3,8,16,32,100,116,132,5] and all(.rows[]; .memory_bytes > 8388608)'
json sweep --dry-run --preset classic
check "the classic preset has its 16 rows, against no memset" holds '(.rows | length) == 16 and .rows[1].baseline_id == 1 and .rows[15].threads == 1 and .rows[15].k == 1024'
json sweep --dry-run -k 64 -H --preset classic
check "options override the preset" holds '(.rows | length) == 4 and all(.rows[]; .k == 64 and .huge == "yes")'
json sweep --dry-run -s 8,16 -k 1,2 --baseline size=16
check "--size moves n and m together, and can be the baseline" holds '[.rows[] | [.n, .m, .baseline_id]] == [[8,8,3],[8,8,4],[16,16,null],[16,16,null]]'
json sweep --dry-run --huge no,yes -k 1,2
check "the last axis given is the default baseline" holds '[.rows[].baseline_id] == [null,1,null,3]'
json sweep --dry-run --prefault none,touch -k 1,2
check "...unless prefaults are compared" holds '[.rows[].baseline_id] == [null,null,1,2]'
refuses 2 'since -n and -m are both' sweep -s 8 -n 8 -m 8
json sweep --dry-run --cpus 0,1 --cpus 0
check "values with commas make a list by repeating" holds '[.rows[].cpus] == ["0,1", "0"]'
gf sweep --dry-run -n 1..100 -m 1..100 --format tsv
check "a plan of 10,000 cases" has_lines 10001 out
refuses 2 'at most 100000' sweep -n 1..1000 -m 1..1000 -k 1..1000
refuses 2 'at most 100000' sweep -n 1..2000000000
refuses 2 'must rise' sweep -k 8..1
refuses 2 'must rise' sweep -k 1..8x1
refuses 2 'not among' sweep -k 1,2 --baseline k=3
refuses 2 'no column' sweep --columns k,speed
refuses 2 'without spaces' sweep -k 32 64

json sweep "${tiny[@]}" --offset 0,3,8 --blas libopenblas.so.0,libnothing.so --trials 2
check "unsupported cases are rows, and the sweep goes on" holds '[.rows[].status[:1]] == ["o","u","u","u","o","u"] and .rows[1].ms == null'
check "...and it exits 0" exited 0
gf sweep "${tiny[@]}" --blas libnothing.so
check "it exits 3 if no row could run" exited 3
build fake.so fake_blas.c -shared -fPIC
gf sweep "${tiny[@]}" -T d --blas ./fake.so --env none --env FAKE_BLAS=nan --trials 1
check "it exits 1 if a row failed" exited 1
json sweep "${tiny[@]}" --mitigate system,ssb --trials 1
if grep -q 'Store_Bypass:.thread vulnerable' /proc/self/status; then
    check "a mitigation is read back" holds '.rows[1].speculation | test("ssb=on")'
else
    check "a mitigation that a thread cannot choose is unsupported" holds '[.rows[].status] == ["ok", "unsupported"]'
fi

cpus=$(nproc)
json sweep -s 32 -r 2 -t $((cpus + 1)),$((cpus + 6)) -k 1,2 --trials 1
check "a warning gives each row its own figure" holds "[.warnings[] | select(.code == \"oversubscribed\") | [(.message | split(\" \")[0] | tonumber), .rows]] == [[$((cpus + 1)), [1, 2]], [$((cpus + 6)), [3, 4]]]"
json sweep -s 32 -r 2 -t $((cpus + 1))..$((cpus + 9)) --trials 1
check "...and past a few, none" holds '[.warnings[] | select(.code == "oversubscribed")] | length == 6 and .[5].rows == [6, 7, 8, 9] and (.[5].message | test("[0-9]") | not)'

json sweep "${tiny[@]}" -k 4,4,8 --trials 6 --seed 7 --save a.jsonl
cp out live.json
check "a value listed twice gives two rows, with samples and verdicts" holds '[.rows[].k] == [4,4,8] and (.rows[1] | (.samples | length) == 6 and .verdict != null and .speedup_low <= .speedup_high)'
check "there is no progress without a terminal" fails grep -q 'round' err
json report a.jsonl
check "a saved run reports as it did live" diff <(jq -S .rows live.json) <(jq -S .rows out)
jq -c 'if .sample then .sample.ms = (9 + .id) * (1 + .id * .round / 1000) else . end' a.jsonl >steady.jsonl
json report steady.jsonl
check "cases that take a tenth and a fifth longer are slower" holds '[.rows[].verdict] == [null, "slower", "slower"]'
json report steady.jsonl --margin 15
check "report judges anew by --margin" holds '.settings.margin == 15 and [.rows[].verdict] == [null, "same", "slower"]'
gf sweep -s 32 -r 2 -t 1,max --beta 0.123456,1 --trials 1 --save typed.jsonl
check "a table names its BLAS, and does not round what was typed" test "$(grep -cE '^BLAS +OpenBLAS| 0\.123456 ' out)" = 3
gf report <(jq -c 'if .sample and .id > 2 then .sample.threads_used = 77 else . end' typed.jsonl) --format svg --plot threads
check "a plot puts max threads at the count that they came to" printed '>77</text>'
head -n 4 a.jsonl | jq -c 'if .sample then .sample.blas_version = "0.1" else . end' >upgraded.jsonl
refuses 2 'blas_version changed from 0.1' sweep --save upgraded.jsonl --resume
order() { jq -c 'select(.id) | .id' "$1" | tr -d '\n'; }
gf sweep "${tiny[@]}" -k 4,4,8 --trials 6 --seed 7 --save b.jsonl
check "the seed fixes the order" test "$(order a.jsonl)" = "$(order b.jsonl)"
check "rounds are shuffled" test "$(order a.jsonl | fold -w3 | sort -u | wc -l)" -gt 1
check "text fits 100 columns" fits
gf report a.jsonl --columns "$(jq -r '.rows[0] | del(.samples) | keys | join(",")' live.json)"
check "...with every column, too" fits
gf report a.jsonl --format tsv --columns 'K, trials'
check "--columns picks and orders" test "$(tr '\t\n' ' /' <out)" = 'k trials/4 6/4 6/8 6/'
gf report a.jsonl --format markdown
check "Markdown carries the machine and the command" test "$(grep -cE '^(\| id |<details><summary>Machine|gemmfault sweep)' out)" = 3

gf sweep "${tiny[@]}" -k 1,2,4 --env 'A=<b>&"x",|y' --env none --blas =cmd,libopenblas.so.0 --trials 1 --save odd.jsonl
gf report odd.jsonl --format csv --columns env,blas
check "CSV quotes text, and disarms formulas" printed "^\"A=<b>&\"\"x\"\",\|y\",'=cmd$"
gf report odd.jsonl --format markdown
check "Markdown escapes text" grep -qF 'A=\<b\>\&"x",\|y' out
given "xmllint is not installed" command -v xmllint
for plot in k bars; do
    gf report odd.jsonl --format svg --plot $plot
    check "SVG of $plot is well formed, with its axis label" xmllint --xpath '//*[text()="milliseconds a call"]' out
done
always

cp a.jsonl kept.jsonl
refuses 2 'exists' sweep "${tiny[@]}" --save a.jsonl
refuses 2 'would overwrite' report a.jsonl --output ./a.jsonl
refuses 2 'would overwrite' report b.jsonl --output a.jsonl
refuses 2 'would overwrite' sweep "${tiny[@]}" --save new.jsonl --output ./new.jsonl --overwrite
check "...and leaves no empty file" test ! -e new.jsonl
refuses 2 'thousands' sweep -k 1,024
refuses 2 'another plan' sweep "${tiny[@]}" -k 4,5,8 --save a.jsonl --resume
refuses 2 'another --reps' sweep -r 9 --save a.jsonl --resume
gf contend --trials 1 --seconds 0.002 --save callers.jsonl
refuses 2 'another --lock-time' contend --save callers.jsonl --resume --lock-time
refuses 2 'another --seconds' contend --save callers.jsonl --resume --seconds 0.003
refuses 2 'another --trials' contend --save callers.jsonl --resume --trials 2
gf contend --trials 1 --seconds 0.002 --save callers.jsonl --resume
check "the same settings resume" exited 0
check "a refusal leaves the file alone" cmp a.jsonl kept.jsonl
refuses 1 'cannot open' sweep "${tiny[@]}" --save nowhere/a.jsonl
gf run "${tiny[@]}" --trials 1 --save 'r%r-%%.jsonl'
check "file names are expanded" test -s r0-%.jsonl

{ head -n 9 a.jsonl; sed -n 10p a.jsonl | head -c 40; } >cut.jsonl
json report cut.jsonl
check "a cut last line is said, and whole ones are read" warned cut-line
check "...all of them" holds '[.rows[].trials] | add == 8'
json sweep --save cut.jsonl --resume
check "--resume finishes the plan" holds 'all(.rows[]; .trials == 6)'
check "...and keeps what was there" cmp <(head -n 9 a.jsonl) <(head -n 9 cut.jsonl)
head -n 5 a.jsonl | head -c -1 >unended.jsonl
gf sweep "${tiny[@]}" -k 4,4,8 --trials 6 --save unended.jsonl --resume
json report unended.jsonl
check "a whole last line without its line end is kept" holds 'all(.rows[]; .trials == 6)'
jq -c 'if .machine then .machine.kernel = "2.6" else . end' a.jsonl >other.jsonl
refuses 2 'another machine.*kernel' sweep --save other.jsonl --resume
sed '1s/"format_version":1/"format_version":2/' a.jsonl >newer.jsonl
refuses 1 'format version 2' report newer.jsonl
sed '4s/^./x/' a.jsonl >broken.jsonl
refuses 1 'line 4' report broken.jsonl
cat a.jsonl b.jsonl >two.jsonl
refuses 1 'second header' report two.jsonl
refuses 1 'only a file from --save' report live.json
{ printf '\xef\xbb\xbf'; sed 's/$/\r\n/' a.jsonl; } >windows.jsonl
json report windows.jsonl
check "a byte-order mark, CRLF and blank lines change nothing" diff <(jq -S .rows live.json) <(jq -S .rows out)

gemmfault sweep "${tiny[@]}" -k 1..4 --trials 1000 --save long.jsonl --format json >out 2>err &
eventually has_lines 10 long.jsonl
kill -INT $!
wait $!
status=$?
check "an interrupt ends the sweep by its signal" exited 130
check "...with the partial table of all that was saved" holds "([.rows[].trials] | add) == $(($(wc -l <long.jsonl) - 1))"
check "...marked as incomplete" warned incomplete

jq -nc --slurpfile a a.jsonl '($a[0] | .plan.cases = [range(1000) | {axes: {k: (. + 1)}} + if . > 0 then {baseline_id: 1} else {} end]),
    (range(100) as $round | range(1000) | {id: (. + 1), round: $round, status: "ok", sample: {ms: (1 + . + $round / 1000)}})' >large.jsonl
json report large.jsonl --columns trials,verdict
check "a file of 100,000 trials" holds '([.rows[].trials] | add) == 100000 and .rows[999].verdict == "slower"'
check "a large table says that errors are per comparison" warned many-comparisons
finish
