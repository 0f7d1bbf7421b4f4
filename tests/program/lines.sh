#!/usr/bin/env bash
# A site's text, call, caller and advice, and how much of a trace the text shows.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers
export OPENBLAS_NUM_THREADS=1
on_one_screen() { fits && [ "$(wc -l <out)" -le 30 ]; }

given "NumPy is not installed" "$PYTHON" -c 'import numpy'
given "Python is older than 3.11, and tells no columns" "$PYTHON" -c 'import sys; assert sys.version_info >= (3, 11)'
traced --save arrays.jsonl -- "$PYTHON" "$helpers/calls.py" arrays
check "a call in Python has its text, name, package and advice" site_at calls.py roll '.source == "np.roll(a, 1)  # site: roll" and .call == "np.roll" and .package == "numpy" and .caller == null and (.advice | contains("slices"))'
check "so has one in C, inside another" site_at calls.py ufunc '.call == "np.sqrt" and .package == "numpy" and (.advice | contains("out="))'
check "no advice is given where none is sure" site_at calls.py sort '.call == "np.sort" and .advice == null'
check "...nor for memory that is needed" holds 'any(.sites[]; .call == "np.ones" and .advice == null)'
check "a helper has the caller that costs most" site_at calls.py helper ".call == \"operator*\" and .caller == \"calls.py:$(line_of calls.py oftener) in arrays\""
# A quarter of the bytes are first touches, and have nearly all of the cost.
[ -n "$skipping" ] || jq -c 'if .type == "run" then . + {free_page_reporting: true, small_seconds_per_gib: 1, huge_seconds_per_gib: 0.001, yield_seconds: 0}
    elif .type == "sample" then .huge_share = 1 elif .type == "tick" then .system_seconds += 9 else . end
    | if .bursts then .bursts |= map(.[4] = 0.75 * (.[3] // 0)) else . end' arrays.jsonl >cold.jsonl
json report cold.jsonl
check "advice goes by the bytes that refault, whatever first touches may cost" site_at calls.py roll '.advice != null'
gf report cold.jsonl
check "...and so do the words for a site's blocks" printed 'in helper: [0-9]+ blocks of 40(\.0)? MiB, from'
gf report arrays.jsonl
check "the text shows the line" printed '^ +return x \* 2  # site: helper$'
check "...on one screen" on_one_screen
for table in sites processes timeline; do
    gf report arrays.jsonl --table $table
    check "--table $table is one table that fits" test "$(grep -c 'faulted_mib.*refaulted_mib' out) $(fits && echo fits)" = '1 fits'
done
gf report arrays.jsonl --source no --format markdown
check "report --source no shows none" test "$(grep -c 'calls.py:' out | sed 's/[1-9].*/some/') $(grep -c 'site:' out)" = 'some 0'
traced --source no --save bare.jsonl -- "$PYTHON" "$helpers/calls.py" arrays
check "trace --source no saves none" test "$(grep -c 'site:' arrays.jsonl | sed 's/[1-9].*/some/') $(grep -c 'site:' bare.jsonl)" = 'some 0'
check "...and still knows a call from its frames" site_at calls.py roll '.call == "roll" and .source == null and .advice != null'
gf trace -- "$PYTHON" "$helpers/calls.py" pool
check "without a line of the user's it says so, and names the way in" grep -q 'from nansum in numpy; called from thread.py.* No line of yours is on its stack' <(tr -s '\n ' ' ' <err)
given "pandas is not installed" "$PYTHON" -c 'import pandas'
traced -- "$PYTHON" "$helpers/calls.py" frames
check "an operator of pandas is pandas', though NumPy allocates" site_at calls.py table '.call == "operator-" and .package == "pandas" and (.advice | contains("to_numpy"))'
always

given "Python is not installed" test -x "$PYTHON"
printf '\xef\xbb\xbffor _ in range(4): x = len(b"x" * 2**26) # \xc3\xa9\t\x1b[2J%300s|\r\n' '' >saved.py
traced -- "$PYTHON" saved.py
check "a line as Windows saves it is clean, and a long one is cut" holds '.sites[0].source | startswith("for _ in") and contains("é ") and endswith("...") and length < 210'
gf trace -- "$PYTHON" saved.py
check "...and cannot drive the terminal" test "$(grep -c 'for _ in' err) $(grep -c $'\x1b' err) $(($(wc -L <err) <= 100))" = '1 0 1'
printf 'import os, time\nx = b"x" * 2**26\nos.utime(__file__, (0, time.time() + 9))\n' >edited.py
traced -- "$PYTHON" edited.py
check "a script that was written during the run gives no text" holds '.sites[0] | .line == 2 and .source == null'
always

build planted planted.c -g -pthread -l:libopenblas.so.0
gf trace --save reuse.jsonl -- ./planted reuse
check "BLAS calls that took few faults are not shown" fails grep -q 'gemm' err
gf report reuse.jsonl --table calls
check "...unless they are asked for" printed 'gemm'
gf trace -- ./planted accumulate
check "...or matter" grep -q '^BLAS calls' err

edits=$top_srcdir/bench/edits
advises() { holds ".sites[0] | .language == \"$1\" and (.source | contains(\"$2\")) and (.advice | contains(\"$3\"))"; }
given "gfortran is not installed" gfortran -g -O1 -o fortran "$edits/edits.f90"
traced -- ./fortran work
check "Fortran: an allocatable" advises fortran 'allocate (work(n))' 'work array'
traced -- ./fortran shift
check "Fortran: a temporary" advises fortran cshift sections
always
unsanitized
given "Eigen is not installed" g++ -g -O1 -I/usr/include/eigen3 -o eigen "$edits/edits.cpp"
traced -- ./eigen noalias
check "Eigen: a product" advises c++ 'c = a * b' noalias
traced -- ./eigen vector
check "C++: a vector that grows" advises c++ push_back 'clear()'
finish
