# shellcheck shell=bash
# Shared by the shell tests: TAP output, a scratch folder, and checks on the program's output.
# make check sets builddir, top_srcdir, CC and SANITIZER.

: "${builddir:=$PWD}" "${top_srcdir:=$PWD}" "${CC:=cc}" "${SANITIZER:=}"
PATH=$builddir:$PATH
unset OMP_NUM_THREADS OPENBLAS_NUM_THREADS CONDA_PREFIX
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
touch out err
count=0
skipping=
LIB=/usr/lib/$(uname -m)-linux-gnu
PAGE=$(getconf PAGESIZE)
PYTHON=${TEST_PYTHON:-/usr/bin/python3}
EXTRAS=$top_srcdir/build/extras # See scripts/extras.
export LIB PAGE PYTHON EXTRAS GEMMFAULT_CHECK_KEYS=1
# Idle OpenBLAS threads would spin, and take a CPU from the test that runs beside this one.
export OPENBLAS_THREAD_TIMEOUT=10

# check NAME COMMAND...: passes if the command succeeds.
check() {
    local name=$1
    shift
    count=$((count + 1))
    if [ -n "$skipping" ]; then
        echo "ok $count - $name # SKIP $skipping"
    elif "$@" >verdict 2>&1; then
        echo "ok $count - $name"
    else
        echo "not ok $count - $name"
        { echo "$*"; cat verdict; { jq -c 'del(.machine)' out 2>/dev/null || cat out; } | head -n 60 | cut -c -8000; head -n 20 err; } | sed 's/^/# /'
    fi
}

# given REASON COMMAND...: unless the command succeeds, skips what follows until `always`.
given() {
    local reason=$1
    shift
    [ -n "$skipping" ] || "$@" >/dev/null 2>&1 || skipping=$reason
}
always() { skipping=; }
finish() { echo "1..$count"; }

# attempt COMMAND...: keeps its output in out and err, and its exit status in $status.
attempt() {
    status=0
    [ -n "$skipping" ] || "$@" >out 2>err || status=$?
}
gf() { attempt gemmfault "$@"; }
json() { gf "$1" --format json "${@:2}"; }
# Leaves the report in out, and what the program printed in printed.
traced() {
    gf trace --format json --output trace.json "$@"
    [ -n "$skipping" ] || { mv out printed && cp trace.json out; }
}
# One short trial.
once() { json run --trials 1 -r 8 "$@"; }

# Conditions on the last attempt.
# On empty input jq 1.6 succeeds.
holds() { [ -s out ] && jq -e "def near(\$x; \$m): . != null and (. - \$x | fabs) <= \$m; $1" out; }
row() { holds ".rows[0] | .status == \"ok\" and ($1)"; }
warned() { holds "any(.warnings[]; .code == \"$1\")" && grep -q "warning: $1" err; }
exited() { [ "$status" = "$1" ] && { [ $# = 1 ] || grep -qE -- "$2" err; }; }
printed() { grep -qE -- "$1" out; }
fails() { ! "$@"; }
none() { ! grep .; }
# same_results COMMAND...: it prints the same plain, under fix, and as it did in the last trace.
same_results() { "$@" >plain && [ -s plain ] && cmp plain printed && gemmfault fix --when always --min-size 0 -- "$@" | cmp plain -; }
# A command to paste stays on one line, however long its paths are.
fits() { [ -s out ] && [ "$(grep -v '^    gemmfault [a-z]* -- ' out | wc -L)" -le 100 ]; }

# The line of a helper that is marked "site: NAME"; and site_at FILE NAME CONDITION, on the site there.
line_of() { grep -n "site: $2\b" "$top_srcdir/tests/helpers/$1" | cut -d: -f1; }
site_at() { holds "[.sites[] | select((.file // \"\" | endswith(\"/$1\")) and .line == $(line_of "$1" "$2"))] | length == 1 and (.[0] | $3)"; }

# refuses STATUS PATTERN ARGUMENT...
refuses() {
    gf "${@:3}"
    check "${*:3}: exit $1, naming the cause" exited "$1" "$2"
}

# Conditions on the machine.
unsanitized() { given "a sanitizer changes malloc, fault counts and address space" test -z "$SANITIZER"; }
thp_mode() { grep -qE "\[($1)\]" /sys/kernel/mm/transparent_hugepage/enabled; }
with_huge_pages() {
    given "no transparent huge pages of 2 MiB" thp_mode 'always|madvise'
    given "no transparent huge pages of 2 MiB" grep -qx 2097152 /sys/kernel/mm/transparent_hugepage/hpage_pmd_size
}
# machine QUESTION: see helpers/machine.c.
machine() { { [ -x machine ] || build machine machine.c -pthread; } && ./machine "$1"; }
with_two_cpus() {
    given "fewer than two CPUs" test "$(nproc)" -ge 2
    given "two threads do not run at once here" machine parallel
}

# build OUTPUT SOURCE [FLAG...]: compiles a helper from tests/helpers.
build() { $CC -O1 -D_GNU_SOURCE -o "$1" "$top_srcdir/tests/helpers/$2" "${@:3}"; }
# shellcheck disable=SC2034 # Further flags for a helper whose times are the same on any machine.
counted_clock=("$top_srcdir/tests/helpers/counted_clock.c" -rdynamic)
# Sets the options for a BLAS in whose trials time is constructed; see helpers/fake_blas.c.
# shellcheck disable=SC2034 # The tests use it.
build_clocked_blas() {
    build clocked.so fake_blas.c -shared -fPIC -DOWN_CLOCK
    clocked=(-T d --blas "$PWD/clocked.so" --env "LD_PRELOAD=$PWD/clocked.so")
}
# It takes the name of cuBLAS, which is slow to load.
build_fake_cuda() {
    local name
    [ -z "$skipping" ] || return 0
    name=$(objdump -p "$builddir/gemmfault-cuda.so" | awk '/NEEDED.*cublas/ { print $2 }')
    echo "$name { cublas*; };" >cuda.map
    # shellcheck disable=SC2046 # Several words.
    build cuda.so fake_cuda.c -shared -fPIC -pthread -l:libopenblas.so.0 "-Wl,-soname,$name,--version-script,cuda.map" \
        $(sed -n 's/^CUDA_CPPFLAGS = //p' "$builddir/Makefile")
    export OPENBLAS_NUM_THREADS=1
}

# eventually COMMAND...: waits up to 20 seconds for it to succeed.
eventually() {
    for _ in $(seq 400); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.05
    done
    return 1
}
has_lines() { [ -f "$2" ] && [ "$(wc -l <"$2")" -ge "$1" ]; }
gone() { [ -n "$1" ] && ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
