#!/usr/bin/env bash
# The frames of R, of Julia, and of a Python that is loaded late. TEST_RSCRIPTS names further Rs.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers
export OPENBLAS_NUM_THREADS=1
same_output() { "$@" | cmp printed -; }

for rscript in Rscript ${TEST_RSCRIPTS:-}; do
    given "R is not installed" "$rscript" --version
    traced -- "$rscript" "$helpers/planted.R"
    check "$rscript: the user's function, and the call that it made" holds 'any(.sites[]; .function == "resample" and .language == "r" and .call == "rev.default" and .package == "base" and .line == null and .blocks >= 6)'
    check "$rscript: a lazy argument belongs to the function that it is written in" holds 'any(.sites[]; [.stack[] | select(.object == null).function] == ["doubled", "resample", "<module>"])'
    check "$rscript: it prints the same, functions too" same_output "$rscript" "$helpers/planted.R"
    script=(-e "source('$helpers/planted.R', keep.source = TRUE)")
    traced -- "$rscript" "${script[@]}"
    check "$rscript: lines where it kept them, in compiled code" site_at planted.R library '.blocks >= 6 and (.source | startswith("total + length(rev(x))"))'
    check "$rscript: ...and at the top level" site_at planted.R top '.call == "rev.default"'
    R_ENABLE_JIT=0 traced -- "$rscript" "${script[@]}"
    check "$rscript: ...and for arithmetic" site_at planted.R primitive '.blocks == 6'
    always
done

PATH=$PATH:$EXTRAS/julia/bin
given "Julia is not installed" julia --version
traced -- julia --startup-file=no "$helpers/planted.jl"
check "Julia: the line, through inlined code" site_at planted.jl slices '.function == "smooth!" and .language == "julia" and .call == "getindex" and .blocks == 16 and (.advice | contains("@views"))'
check "...which is the top site" holds ".sites[0].line == $(line_of planted.jl slices)"
check "...and inside a macro, whose own lines are not given as the script's" site_at planted.jl timed '.call == "ones" and .function == null and all(.stack[] | select(.file // "" | endswith("planted.jl")); .line < 16)'
check "...and it prints the same" grep -qx 1.048576e7 printed
always

library=$(compgen -G "$LIB/libpython3.*.so.1" | head -n 1)
given "Python's library is not installed" test -n "$library"
build embedder embedder.c -ldl
traced -- ./embedder "$library" -c $'pass\nfor _ in range(8): x = b"x" * 2**26'
check "a Python that is loaded by dlopen" holds '.sites[0] | .line == 2 and .blocks == 8'
check "...and unloaded" exited 0
finish
