# shellcheck shell=bash
# Sourced to build and test with what scripts/packages has put in build/conda, if anything.
conda_prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/conda
if [ -d "$conda_prefix/conda-meta" ] && [[ :$PATH: != *":$conda_prefix/bin:"* ]]; then
    PATH=$conda_prefix/bin:$PATH
    export CPPFLAGS="${CPPFLAGS:-} -isystem $conda_prefix/include"
    export LDFLAGS="${LDFLAGS:-} -L$conda_prefix/lib -Wl,-rpath,$conda_prefix/lib,--enable-new-dtags"
    # For the programs that the tests compile and run.
    export LIBRARY_PATH=$conda_prefix/lib LD_RUN_PATH=$conda_prefix/lib
    if compgen -G "$conda_prefix/conda-meta/numpy-[0-9]*" >/dev/null; then
        export TEST_PYTHON=$conda_prefix/bin/python3
    fi
fi
