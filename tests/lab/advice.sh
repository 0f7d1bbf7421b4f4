#!/usr/bin/env bash
# All the code that diagnose offers, in a loop: its result, its faults, and that memory stays flat.
# TEST_HEAVY=1 adds Julia, and PyTorch in the Python that TEST_TORCH names.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers
strict=(-O1 -Wall -Wextra -Wconversion -pedantic -Werror -I.)
unsanitized
given "NumPy is not installed" "$PYTHON" -c 'import numpy'

# pick NAME: leaves that remedy and its row in remedy.json, and the arguments of its loop in $shape.
pick() {
    jq --arg name "$1" '(.remedies[] | select(.name == $name)) as $r | .rows[$r.id - 1] + $r' all.json >remedy.json
    mapfile -t shape < <(jq -r '.n, .m, .m + .pad, .beta' remedy.json)
}
code() { jq -r ".code[\"$1\"]" remedy.json; }
# Reuse leaves no faults, a prefault leaves the product none, and huge pages leave few.
promised() {
    holds "$(cat remedy.json) as \$r | .correct and .growth_kib < 3000 and
        if \$r.name == \"reuse\" then .faults < 20 else true end and
        if \$r.prefault != \"none\" then .product_faults < 40 else true end and
        if \$r.huge_share > 0.99 then .faults < \$r.pages / 4 else true end"
}
in_c() {
    code "$1" >advice.inc
    rm -f advised
    "${@:2}" "${strict[@]}" "$(jq -r 'if .name == "reuse" then "-DREUSE" else "-pthread" end' remedy.json)" -o advised "$helpers/advised.c" -l:libopenblas.so.0 &&
        OPENBLAS_NUM_THREADS=1 ./advised "${shape[@]}"
}
in_python() {
    code "$1" >advice.py
    PYTHONPATH=. OMP_NUM_THREADS=1 "$2" -B -W error "$helpers/advised.py" "${shape[@]}"
}

try_all() {
    json diagnose --trials 1 -r 2 -T d -t 2 "$@"
    check "$*: there is code to try" holds '[.remedies[] | select(.code.c)] | length >= 5'
    cp out all.json
    local name
    for name in $(jq -r '.remedies[] | select(.code.c) | .name' all.json); do
        pick "$name"
        attempt in_c c "$CC" -std=c11
        check "$* $name: strict C11" promised
        attempt in_c c++ g++ -x c++ -std=c++11
        check "$* $name: C++" promised
        jq -e .code.numpy remedy.json >/dev/null || continue
        attempt in_python numpy "$PYTHON"
        check "$* $name: NumPy" promised
    done
}
try_all -n 1000 -m 1000 -k 4 --offset 16
check "NumPy is not told to ask for huge pages for a large array" jq -e 'all(.remedies[] | select(.name == "huge"); .code.c and .code.numpy == null)' all.json
try_all -n 400 -m 1024 -k 4 --beta 1
try_all -n 4200 -m 1000 -k 2 --like numpy
check "...nor does its code ask again" jq -e '.remedies[] | select(.name == "touch") | .code.numpy | test("np.empty") and (test("madvise") | not)' all.json

[ -n "$skipping" ] || { pick reuse && code fortran >products.f90; }
attempt gfortran -std=f2008 -Wall -Werror -c products.f90
attempt gfortran -o advised "$helpers/advised.f90" products.o -l:libopenblas.so.0
traced -- ./advised
check "Fortran: the products" grep -qx correct printed
check "...fault in one output's worth" holds '.summary.run_faults < 1.5 * 2200 * 2200 * 8 / 4096'

# With this BLAS a call of over 20 faults takes 30 ms more, and a multiplication 40 ns.
build_clocked_blas
json diagnose "${clocked[@]}" --for library -t 1 -s 200 -k 2 -r 2 --trials 6 --save library.jsonl
check "--for library has the rule for each beta" holds '[.library.rules[] | [.holds, .pays_from_bytes, .k_most]] == [[true, 8 * 100 * 100, null], [true, 8 * 141 * 141, null]]'
check "...the cost of the guard, and no advice for callers" holds '.library.guard_us > 0 and [.advice[].action] == ["prefault"] and .remedies == [] and .warnings == []'
gf report library.jsonl --for library
check "...also in text, which fits" fits
# The test takes 1 us of the 3.2 ms of this call. Here it is 50 times as dear.
json report <(jq -c 'if .sample.prefault_ms then .sample.prefault_ms *= 50 else . end' library.jsonl)
check "a rule starts where the test is cheap, and its figure is from a call in it" holds '.library.rules[0] as $rule | $rule.guard_share <= 0.02 and $rule.least_bytes > $rule.pays_from_bytes and
    (.rows[.advice[0].id - 1] | 8 * .n * .m >= $rule.least_bytes)'
# Here it only pays where beta is not 0.
json report <(jq -c --argjson zero "$(gemmfault report library.jsonl --format json | jq -c '[.rows[] | select(.beta == 0 and .huge == "yes" and .prefault == "guarded").id]')" \
    'if .id | IN($zero[]) then .sample.ms *= 100 else . end' library.jsonl)
given "no transparent huge pages" thp_mode 'always|madvise'
check "a beta at which huge pages lose more is left out" holds '[.library.rules[].holds] == [true, false] and (.advice[0].summary | test("not 0") and (test("beta is 0") | not))'
cp out rules.json
always
json report <(sed '/"k":8[,}]/,$d' library.jsonl)
check "a limit that is only where the measuring stopped says so" holds '.advice[0].summary | test("k is at most 2.*where the measuring stopped")'
json report <(jq -c 'select((.id // 0) < 2)' library.jsonl)
check "too little evidence is unclear, and no reason to change nothing" holds '.advice[0].summary | startswith("It is unclear")'
given "the kernel is older than 5.14" grep -q '^\(5\.\(1[4-9]\)\|[6-9]\|[1-9][0-9]\)' /proc/sys/kernel/osrelease
[ -n "$skipping" ] || jq -r '.advice[0].code.c' rules.json >advice.inc
for compiler in "$CC -std=c11" "g++ -x c++ -std=c++11"; do
    # shellcheck disable=SC2086 # Several words.
    attempt $compiler "${strict[@]}" -pthread -o library "$helpers/library.c"
    attempt ./library
    check "its function, by ${compiler##* }, faults in just the calls of the rule" printed '^1801 1 1200 1 1 1 $'
done
always
unsanitized
given "NumPy is not installed" "$PYTHON" -c 'import numpy'

json diagnose --trials 1 -r 1 -s 64 -T c --language Julia --save complex.jsonl
check "code has the case's element type" holds '.remedies[] | select(.name == "reuse").code | (.julia | test("ComplexF32")) and (.numpy | test("complex64")) and (.fortran | test("cgemm"))'
refuses 2 'c\+\+' diagnose --language cobol

given "TEST_HEAVY is not set" test -n "${TEST_HEAVY:-}"
attempt in_python torch "${TEST_TORCH:-python3-with-torch}"
check "PyTorch" promised
attempt julia -e "$(code julia)"'
pairs = [(fill(1.0i, 2000, 1), fill(3.0, 1, 2000)) for i in 1:12]
sums = Float64[]
run() = products(c -> push!(sums, sum(c)), pairs, 2000, 2000)
run()
println(@allocated(run()) < 1.1 * 8 * 2000^2 && sums[1:12] == 3 * 2000^2 * (1:12))'
check "Julia: the products, from one output" printed '^true$'
finish
