#!/usr/bin/env bash
# The routines beside gemm: their calls, their checks, and the way from a trace back to a case.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
others=(--routine "syrk,symm,trmm,gemv" -n 37 -m 21 -k 11 -t 1 -r 2 --trials 1 --prime no)
varied=(--layout "row,col" --trans "NN,TN" --beta 0.5 --pad 3 -F)

json sweep "${others[@]}" --trans CN --beta 2 --pad 1 --dry-run
check "a row has the sizes that its routine had" holds '[.rows[] | [.n, .m, .k, .trans, .beta, .pad, .square, .uplo]] == [
    [37, 37, 11, "TN", 2, 1, null, "upper"], [37, 21, 37, "NN", 2, 1, "left", "upper"],
    [37, 21, 37, "CN", 0, 1, "left", "upper"], [37, 1, 11, "CN", 2, 0, null, null]]'
check "...and a value that was set aside is said to be" exited 0 '-k is not as given'
json sweep "${others[@]}" -T s,d --layout row,col --square R --uplo l
check "each verifies in both real types" holds '(.rows | length) == 16 and all(.rows[]; .verified)'
check "a triangle is half the arithmetic" holds '[.rows[0, 4, 8, 12] | .gflops * .ms * 1e6 | round] == [37 * 37 * 11, 2 * 37 * 21 * 21, 37 * 21 * 21, 2 * 37 * 11]'
json sweep "${others[@]}" -T c --layout row,col --trans CN --beta -1 -F
check "...and conjugated" holds '(.rows | length) == 8 and all(.rows[]; .verified)'
once --routine syrk -n 700 -k 3000 -T s -r 1
check "the long sums of squares in a syrk are within the tolerance" row .verified

build fortran.so fortran_blas.c -shared -fPIC -ldl
json sweep "${others[@]}" "${varied[@]}" -T z --blas ./fortran.so
check "each verifies through the Fortran form" holds '(.rows | length) == 16 and all(.rows[]; .verified)'
json sweep "${others[@]}" -T z --blas ./fortran.so --env MISTAKEN=1
check "each check finds a wrong result" holds '[.rows[] | .reason | capture("wrong result from (?<name>[a-z]+)").name] == ["zsyrk", "zsymm", "ztrmm", "zgemv"]'
refuses 3 'only with --layout col' run --routine gemv -T z --trans CN --blas ./fortran.so
build fake.so fake_blas.c -shared -fPIC
refuses 3 'has no dsymm' run --routine symm -T d --blas ./fake.so

unsanitized
once --routine syrk -T d -t 1 --huge no -n $((PAGE / 4)) -r 2
check "syrk faults in only the pages of its triangle" row '.faults / .pages | near(0.75; 0.02)'
calls='map([.routine, .n, .m, .k, .type, .beta, .layout, .trans, .pad, .square, .uplo]) | unique'
for form in libopenblas.so.0 ./fortran.so; do
    traced --min-size 0 --save calls.jsonl --overwrite -- gemmfault sweep "${others[@]}" "${varied[@]:2}" \
        --layout col -T z --square right --uplo lower --blas $form --format json
    json sweep --shapes calls.jsonl --dry-run
    check "$form: a trace of those calls replays as the same cases" holds "(.rows | $calls) == $(jq -c ".rows | $calls" printed)"
done
traced -- gemmfault --routine gemv -s 50 -r 2 --trials 1
check "a trace leaves out short vectors" holds '.summary.calls == 0 and (.summary.run_faults > 0)'
finish
