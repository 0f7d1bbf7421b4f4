#!/usr/bin/env bash
# The libraries of other distributions and of conda, with stand-ins.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

# stand_in FILE [FLAG...]: a BLAS, which is also harmless as a preload.
stand_in() { mkdir -p "$(dirname "$1")" && build "$1" fake_blas.c -shared -fPIC "${@:2}"; }
tiny=(run --format json --trials 1 -r 1 -T d -s 8 -t 1)
chose() { row ".blas == \"$1\" and .blas_path == \"$PWD/$2\""; }

stand_in fedora/libopenblas.so.0
stand_in fedora/libopenblaso.so.0
stand_in fedora/libopenblasp.so.0
LD_LIBRARY_PATH=$PWD/fedora gf "${tiny[@]}"
check "on Fedora the default is the threaded OpenBLAS" chose libopenblasp.so.0 fedora/libopenblasp.so.0
LD_LIBRARY_PATH=$PWD/fedora gf "${tiny[@]}" --blas libopenblas.so.0
check "...and a name that is given means that file" chose libopenblas.so.0 fedora/libopenblas.so.0
stand_in module/libopenblas.so.0
LD_LIBRARY_PATH=$PWD/module:$PWD/fedora gf "${tiny[@]}"
check "a module's OpenBLAS goes before it" chose libopenblas.so.0 module/libopenblas.so.0

stand_in "my env/lib/libmkl_rt.so.2"
ln -s libmkl_rt.so.2 "my env/lib/libblas.so.3"
CONDA_PREFIX="$PWD/my env" LD_LIBRARY_PATH=$PWD/fedora gf "${tiny[@]}"
check "the active conda environment goes first, with the BLAS that it links to" chose "$PWD/my env/lib/libblas.so.3" "my env/lib/libmkl_rt.so.2"
LD_LIBRARY_PATH=$PWD/fedora gf sweep -T d -s 8 -t 1 -r 1 --trials 2 --save before.jsonl
head -n 2 before.jsonl >cut.jsonl
CONDA_PREFIX="$PWD/my env" LD_LIBRARY_PATH=$PWD/fedora json sweep -T d -s 8 -t 1 --save cut.jsonl --resume
check "...but a plan that is resumed keeps its own" row '.blas == "libopenblasp.so.0" and .trials == 2'
CONDA_PREFIX=$PWD/module LD_LIBRARY_PATH=$PWD/fedora gf "${tiny[@]}"
check "an environment without a BLAS is passed over" chose libopenblasp.so.0 fedora/libopenblasp.so.0

stand_in trixie/libmimalloc.so.3
stand_in conda/lib/libjemalloc.so.2
stand_in "my env/lib/libjemalloc.so.2"
CONDA_PREFIX=$PWD/conda LD_LIBRARY_PATH=$PWD/fedora:$PWD/trixie json info
check "info has the chosen BLAS first, and the others" holds '.libraries.blas[:3] == ["libopenblasp.so.0", "libopenblaso.so.0", "libopenblas.so.0"]'
check "mimalloc 3 is found, and can be preloaded" holds ".libraries.mimalloc[0] == \"$PWD/trixie/libmimalloc.so.3\" and any(.rows[]; .feature == \"mimalloc\" and .status == \"ok\")"
check "conda's malloc goes first, by its path" holds ".libraries.jemalloc[0] == \"$PWD/conda/lib/libjemalloc.so.2\""
check "what is not installed is not listed" holds '.libraries.blas | index("libflexiblas.so.3", "libmkl_rt.so.3") == null'
CONDA_PREFIX="$PWD/my env" LD_LIBRARY_PATH=$PWD/fedora gf info
check "text says the same" printed '^default blas .*/my'
check "...and passes over a malloc whose path cannot be preloaded" fails printed '^default jemalloc .*/my'

stand_in libflexiblas.so.3 "$top_srcdir/tests/helpers/flexiblas.c"
gf run --format json --trials 1 -r 1 -T d -s 8 -t 3 --blas ./libflexiblas.so.3
check "FlexiBLAS is not taken for Netlib, and gets its threads" row '[.blas_name, .blas_version, .blas_kernel, .blas_threading, .threads_used] == ["FlexiBLAS", "3.4.5", "OPENBLAS-OPENMP", null, 3]'
finish
