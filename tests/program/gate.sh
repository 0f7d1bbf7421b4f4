#!/usr/bin/env bash
# compare, for two traces.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
given "Python is not installed" test -x "$PYTHON"
# version FOLDER SED-SCRIPT: a checkout with that edit, and its trace in FOLDER.jsonl.
version() {
    mkdir -p "$1/src"
    sed "$2" >"$1/src/model.py" <<'END'
BLOCK = 40 << 20
def step(kept):
    kept[0] = 1
    len(b"a" * BLOCK)
    len(b"a" * BLOCK)
    for _ in range(4): len(b"b" * BLOCK)
def other():
    len(b"c" * BLOCK)
for _ in range(3): step([0])
other()
END
    gf trace --sample no --save "$1.jsonl" -- "$PYTHON" "$1/src/model.py"
}
changes() { holds "[.sites[] | select(.file // \"\" | endswith(\"model.py\")) | select(.faulted_bytes + .baseline_faulted_bytes > 1e7) | [.line, .change, ((.faulted_bytes - .baseline_faulted_bytes) / 41943040 | round + 0)]] | $1"; }
version main ''
version moved "1s/^/$(printf '\\n%.0s' {1..30})/"
json compare main.jsonl moved.jsonl --fail-faulted 10%
check "another checkout, whose lines have moved, passes" exited 0
check "...and each site is matched, twins too" changes 'sort == [[34, "same", 0], [35, "same", 0], [36, "same", 0], [38, "same", 0]]'
version worse '1s/^/import os\nimport sys\n/; s/kept\[0\] = 1/for _ in range(5): len(b"d" * BLOCK)/; s/range(4)/range(5)/; s/^other()//'
json compare main.jsonl worse.jsonl --fail-faulted 10
check "a bad edit fails" exited 4 'grew by more than 10%'
check "...with its line first, then an edited one, and last what is gone" changes '[.[0], .[1], .[-1]] == [[5, "new", 15], [8, "grown", 3], [8, "gone", -1]]'
check "...and the totals" holds '.summary | (.faulted_bytes - .baseline_faulted_bytes) / 41943040 | near(17; 0.1)'
gf compare main.jsonl worse.jsonl
check "without a gate it only tells" exited 0
check "...the line and its text" test "$(sed -n '3,5p' out | grep -cE '^\+600 MiB +model.py:5 in step: new$|len\(b"d"') $(fits && echo fits)" = '2 fits'
json compare worse.jsonl main.jsonl --fail-faulted 0
check "the other way round passes" changes 'any(. == [6, "shrunk", -3])'
check "...with status 0" exited 0
gf compare main.jsonl worse.jsonl --fail-faulted 100
check "a wider limit passes" exited 0
gf compare main.jsonl worse.jsonl --fail-faulted 10 --floor 1G
check "...and so does a higher floor" exited 0
gf compare main.jsonl worse.jsonl --format csv --columns change,line
check "CSV has the sites" printed '^new,5'
gf compare main.jsonl worse.jsonl --format html
check "so has the page" printed 'model.py:5 in step'

changed() { jq -c "if .type == \"run\" then . += $1 else . end" main.jsonl; }
refuses 1 'cannot judge, because the second trace is incomplete' compare --fail-faulted 10 main.jsonl <(sed '$d' main.jsonl)
refuses 1 'first trace is of a program that failed' compare --fail-faulted 10 <(changed '{failure: "exited with status 1"}') main.jsonl
refuses 1 'missed a part' compare --fail-faulted 10 main.jsonl <(changed '{programs: 0}')
refuses 1 'only one was made under fix' compare --fail-faulted 10 main.jsonl <(changed '{under_fix: true}')
refuses 1 'page size' compare --fail-faulted 10 main.jsonl <(changed '{page_bytes: 1048576}')
refuses 1 'lacks some ranks' compare --fail-faulted 10 main.jsonl <(changed '{rank: 0, ranks: 2}')
refuses 1 'has no sites' compare --fail-faulted 10 "$top_srcdir/tests/released/trace.jsonl" main.jsonl
json compare "$top_srcdir/tests/released/trace.jsonl" main.jsonl
check "what a trace cannot tell is unknown" holds '.sites | length > 0 and all(.change == "unknown" and .baseline_faulted_bytes == null)'
json compare <(changed '{rank: 0}') <(changed '{rank: 1}') --vs main.jsonl
check "--vs parts the ranks of two jobs" holds '.summary.baseline_faulted_bytes == 2 * .summary.faulted_bytes'
refuses 2 'takes two traces' compare main.jsonl moved.jsonl worse.jsonl
refuses 2 'only with a trace' compare main.jsonl "$top_srcdir/tests/released/run.jsonl"
refuses 2 'is for measured cases' compare main.jsonl moved.jsonl --fail-slower 10
refuses 2 'is for traces' compare "$top_srcdir"/tests/released/{run,run}.jsonl --fail-faulted 10
refuses 2 'compare says how' report main.jsonl moved.jsonl
finish
