#!/usr/bin/env bash
# The hooks see every call of real clients on real libraries, and change no result.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers

build client client.c -pthread -l:libblas.so.3 || build client client.c -pthread -l:libopenblas.so.0
gfortran -o fortran "$helpers/client.f90" -l:libblas.so.3
for folder in openblas-pthread blis-pthread blas; do
    given "$folder is not installed" test -e "$LIB/$folder/libblas.so.3"
    export LD_LIBRARY_PATH=$LIB/$folder
    traced -- ./client all
    check "$folder, C: each routine and form once, nested calls too" holds '[.rows[] | select(.n == 512)] | length == 16 and all(.calls == 1 and .fresh_calls == 1 and .total_faults >= 128)'
    check "$folder, C: small calls are only counted" holds 'any(.rows[]; [.n, .m, .pad, .calls, .total_faults] == [3, 5, 2, 1000, null])'
    check "$folder, C: the shape and the library" holds "any(.rows[]; .routine == \"zgemm\" and .m == 256 and .k == 4 and .beta == 1 and .layout == \"row\" and .huge == \"no\" and (.blas | test(\"/$folder/\")))"
    check "$folder, C: identical results" same_results ./client all
    given "gfortran is not installed" test -x fortran
    traced -- ./fortran
    check "$folder, Fortran: exact counts" holds '[.rows[] | [.routine, .trans, .calls]] | sort == [["dgemm", "NT", 3], ["dsyrk", "NT", 1]]'
    check "$folder, Fortran: identical results" same_results ./fortran
    given "NumPy and SciPy are not installed" "$PYTHON" -c 'import scipy.linalg'
    traced -- "$PYTHON" "$helpers/client.py" matmul
    check "$folder, NumPy and SciPy: exact counts" holds '[.rows[] | select(.n == 700) | [.routine, .layout, .calls]] | sort == [["cgemm", "row", 1], ["dgemm", "col", 1], ["dgemm", "row", 4], ["dsyrk", "row", 1]]'
    check "$folder, NumPy and SciPy: identical results" same_results "$PYTHON" "$helpers/client.py" matmul
    unset LD_LIBRARY_PATH
    always
done
finish
