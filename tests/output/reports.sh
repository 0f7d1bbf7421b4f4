#!/usr/bin/env bash
# Markdown as it renders, and what plots say.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
released=$top_srcdir/tests/released

# Times are set, so that verdicts are too: a memset halves them, and k multiplies them.
gf sweep --preset classic -r 1 --trials 1 --save measured.jsonl
jq -sc '.[0], (.[0].plan as $plan | .[1:][] | ($plan.axes + $plan.cases[.id - 1].axes) as $axes | range(6) as $round |
    .round = $round | .sample.ms = $axes.k / (if $axes.prefault == "memset" then 16 else 8 end) |
    .sample |= . + {alloc_ms: 0, free_ms: 0, gemm_ms: (.ms * 0.75), prefault_ms: (.ms * 0.25)})' measured.jsonl >classic.jsonl
gf report classic.jsonl --format markdown
check "Markdown opens with a title" grep -q '^# gemmfault sweep: milliseconds a call by k, threads, huge and prefault' <(head -n 1 out)
check "...and the conclusion" grep -q 'Against prefault=none, memset is surely faster throughout, with a speedup of 2\.' <(sed -n 3p out)
check "only the axes that matter" printed '^- \*\*gemm\*\*: n=1024 m=1024 type=c$'
check "thread counts are resolved" printed "\| max \($(nproc)\) \|"
check "each interval has its name" printed '\| ms, 95% interval \| speedup \| speedup, 95% interval \|'
check "the published figures stand beside ours" printed '\| 32 \| max \([0-9]+\) \| yes \| memset \| 2 \|.*\| 2\.16 \| 2\.34 \|'
check "...for each row" test "$(grep -cE '^\| [0-9]+ .*[0-9] \| [0-9.]+ \| [0-9.]+ \|$' out)" = 16
gf sweep --preset classic -s 16 -r 1 --trials 1
check "...but not beside another size" test "$status" = 0 -a "$(grep -c 9750 out)" = 0

texts() { xmllint --xpath '//*[local-name()="text"]/text()' out; }
has_text() { texts | grep -qE -- "$1"; }
given "xmllint is not installed" command -v xmllint
gf report classic.jsonl --format svg
check "a plot's title has the conclusion" has_text '^Milliseconds a call by .* Against prefault=none: 8 faster$'
check "...and its captions the CPU" grep -qF "$(head -n 1 classic.jsonl | jq -r '.machine.cpu // ""')" <(texts | grep -E 'CPUs?, Linux')
check "...and the BLAS" has_text '^BLAS: OpenBLAS'
check "the legend has only the phases in use" test "$(texts | grep -xE 'alloc|prefault|gemm|free' | xargs)" = 'prefault gemm'
check "sizes far apart get panels" test "$(texts | grep -xE 'k=[0-9]+' | xargs)" = 'k=32 k=1024'
check "...so that no bar is a sliver" test "$(grep -c '<rect .* width="\([0-9]\|1[0-9]\)\.[0-9]" height="16.0" fill="#009e73"' out)" = 0
gf report classic.jsonl --format svg --plot k
check "lines that span as much are on a logarithmic scale" has_text '^milliseconds a call \(logarithmic\)$'

build_clocked_blas
gf diagnose "${clocked[@]}" -t 1 -s 100 -k 2 -r 2 --beta 1 --save diagnosis.jsonl
gf sweep -s 16 -k 4,4 -r 1 --trials 1 --save twice.jsonl
labels_differ() { grep 'text-anchor="end" xml' out | sed 's/.*">//' >labels && has_lines 2 labels && [ -z "$(sort labels | uniq -d)" ]; }
for file in diagnosis.jsonl twice.jsonl "$released"/{diagnose,tune}.jsonl; do
    gf report "$file" --format svg
    check "${file##*/}: labels are distinct" labels_differ
done
for format in text markdown svg; do
    gf report diagnosis.jsonl --format $format
    check "$format names no role" test "$status" = 0 -a "$(grep -cE "pilot|given|>(resident|confirm)<|'resident'|no-prefault|-again|huge\+" out)" = 0
done
gf report diagnosis.jsonl --language fortran
check "--language picks the code" test "$(grep -cE 'end module|output_reserve' out)" = 1
always

given "cmark-gfm is not installed" command -v cmark-gfm
render() { gemmfault "$@" --format markdown | cmark-gfm --unsafe -e table; }
for file in classic.jsonl diagnosis.jsonl "$released"/*.jsonl; do
    attempt render report "$file"
    check "${file##*/} renders a title and a paragraph" test "$(head -n 2 out | cut -c1-3 | xargs)" = '<h1 <p>'
    check "...with no stray markup" fails grep -E '`|\\|\*\*|^<p>\|' <(sed '/<pre>/,/<\/pre>/d' out)
    check "...and the machine folded away" grep -q '<strong>kernel' <(sed -n '/^<details>/,/^<\/details>/p' out)
done
attempt render sweep -s 16 -r 1 --trials 1 --env "A=\`x\` <i>*y*"
check "a user's text renders as it was typed" printed "A=\`x\` &lt;i&gt;\*y\*"
finish
