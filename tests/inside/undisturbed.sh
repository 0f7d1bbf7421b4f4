#!/usr/bin/env bash
# Awkward programs, plain and under every wrapper, have the same output, status and survivors.
# TEST_HEAVY=1 adds R, Octave, Julia and PyTorch, the last in the Python that TEST_TORCH names.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers
unset ASAN_OPTIONS

wrappers=('gemmfault trace -o report --' 'gemmfault fix --' 'gemmfault fix --when always --min-size 0 --'
    'gemmfault fix --verbose --' "env LD_PRELOAD=$builddir/libgemmfault.so"
    "env LD_PRELOAD=$builddir/libgemmfault-recycle.so")

survivors() {
    local process
    grep -lsz "^SURVIVOR_MARK=$scratch$" /proc/[0-9]*/environ | cut -d/ -f3 | while read -r process; do
        cat "/proc/$process/comm" && kill -KILL "$process"
    done | sort
}
# outcome SCRIPT: runs it with the function `wrapped`, which puts $wrapper before a program.
outcome() {
    SURVIVOR_MARK=$scratch wrapper=$wrapper timeout -k 1 120 env --default-signal bash -c "wrapped() { exec \$wrapper \"\$@\"; }; $1" 2>err </dev/null >printed
    echo "status $?"
    sleep "${settle:-0}"
    cat printed
    echo "survivors: $(survivors | xargs)"
}
each_as_plain() {
    wrapper=
    outcome "$2" >plain
    tr '\n' ' ' <plain | grep -E -- "$1" || { echo "The plain run is not as expected:" && cat plain && return 1; }
    for wrapper in "${wrappers[@]}"; do
        outcome "$2" | diff plain - || { echo "That was under $wrapper" && return 1; }
    done
}
# same NAME PATTERN SCRIPT: the pattern is what the plain run must give, so that all cannot fail alike.
same() { check "$1" each_as_plain "^status $2" "$3"; }

build optional awkward.c -pthread
same "a BLAS that is optional, and absent" '0 6 ' 'wrapped ./optional'
same "a crash" '139 ' 'ulimit -c 0; wrapped ./optional crash'
same "data that takes the place of standard error" '0 6 survivors' 'wrapped ./optional reused-stderr'
given "there is no static libc" build static awkward.c -pthread -static
same "a static program" '0 120 ' 'wrapped ./static forks'
always
given "Netlib's BLAS is not installed" test -e "$LIB/blas/libblas.so.3"
netlib=(-pthread "-Wl,--no-as-needed,-rpath,$LIB/blas" "$LIB/blas/libblas.so.3")
[ -n "$skipping" ] || build netlib awkward.c "${netlib[@]}"
same "a thread with a stack of 16 KiB" '0 6 ' 'wrapped ./netlib small-stack'
same "forks among threads that are calling" '0 120 ' 'wrapped ./netlib forks'
netlib_missing=$skipping
for sanitizer in address thread; do
    skipping=$netlib_missing
    given "-fsanitize=$sanitizer does not work here" build $sanitizer awkward.c -fsanitize=$sanitizer "${netlib[@]}"
    given "-fsanitize=$sanitizer does not work here" ./$sanitizer
    same "a program with -fsanitize=$sanitizer, started by another" '0 6 ' "wrapped sh -c ./$sanitizer"
done
always
skipping=$netlib_missing
[ -n "$skipping" ] || build planted planted.c "${netlib[@]}"
same "large blocks on a stack of 16 KiB" '0 done ' 'wrapped ./planted small-stack'
same "large blocks while another thread holds the loader's lock" '0 done ' 'wrapped ./planted loader'
same "a wrong unwind table" '0 done ' 'wrapped ./planted lie'
same "mappings that are trimmed" '0 done ' 'wrapped ./planted halves'
always
build blocks blocks.c -pthread -ldl
same "six threads that allocate and fork" '0 1 ' 'wrapped ./blocks model 1 200'
given "NumPy is not installed" "$PYTHON" -c 'import numpy'
settle=0.3 same "Python with multiprocessing" '0 .* 1080000.0 survivors: +$' "wrapped $PYTHON '$helpers/pool.py'"
given "BLIS is not installed" test -e "$LIB/libblis.so.4"
same "NumPy, and then a global BLIS" '0 [0-9a-f]{32} ' "wrapped $PYTHON '$helpers/second_blas.py'"
always

settle=0.1 same "processes that outlive the program" '3 survivors: sleep sleep' "wrapped sh -c 'sleep 100 & setsid -f sleep 100; exit 3'"
printf 'echo "$#: $1"\n' >a=script
chmod +x a=script
same "a script with no #! line" '0 1: caf' "wrapped nice ./a=script \$'caf\\xe9'"
same "a reader that has gone" '0 a 0 ' "wrapped sh -c 'echo a; sleep 0.2' 2>&1 | head -n 1; echo \${PIPESTATUS[0]}"
same "a closed standard error" '0 ' 'wrapped true 2>&-'
gemmfault trace -- sh -c 'echo a; sleep 0.2' 2>&1 | head -n 1 >out
check "...and with the report on it" test "${PIPESTATUS[0]} $(gemmfault trace -- true 2>&-; echo $?)" = '0 0'
# Each program waits for what only the end of file can bring about.
await='for i in $(seq 200); do [ -e seen ] && exit; sleep 0.05; done; exit 1'
same "end of file on its output" '0 0 ' "rm -f seen; wrapped sh -c 'exec >&-; $await' | { cat; touch seen; }; echo \${PIPESTATUS[0]}"
same "...on another descriptor" '0 0 ' "rm -f seen; wrapped sh -c 'exec 7>&-; $await' 7>&1 >/dev/null | { cat; touch seen; }; echo \${PIPESTATUS[0]}"
same "an input that it closes" '0 0 ' "rm -f seen; { yes; touch seen; } | wrapped sh -c 'exec <&-; $await'; echo \${PIPESTATUS[1]}"

ready='until [ -s ready ]; do sleep 0.02; done'
for signal in ABRT SEGV PIPE TSTP XFSZ RTMIN+2; do
    same "SIG$signal, which it handles" '7 ' "rm -f ready; set -m
        wrapped bash -c 'trap \"exit 7\" $signal; echo >ready; while :; do sleep 0.02; done' & $ready; kill -$signal \$!; wait \$!"
done
settle=0.2 same "SIGKILL" '137 survivors: +$' "rm -f ready; wrapped sh -c 'echo >ready; exec sleep 100' & $ready; kill -KILL \$!; wait \$!"
same "a program that stops itself, and fg" '0 148 resumed ' "set -m; wrapped sh -c 'kill -TSTP \$\$; echo resumed' & wait \$!; echo \$?; kill -CONT %1; sleep 0.2; wait \$!"
same "a program that is stopped and continued alone" '5 ' "wrapped sh -c '(sleep 0.3; kill -CONT \$\$) & kill -STOP \$\$; wait; exit 5' & wait \$!"
same "a signal for the processes that are named on its command line" '143 ' "rm -f ready; wrapped sh -c 'echo >ready; exec sleep 20' & $ready
    for process in \$(pgrep -P \$!); do grep -q gemmfault /proc/\$process/cmdline && kill \$process; done; kill \$!; wait \$!"
given "script is not installed" command -v script
echo 'set -m; $wrapper timeout 20 sh -c "read line; echo got \$line" | cat; echo status $?' >interactive
same "a program that makes its own group reads the terminal" '0 .*got typed.*status 0' \
    "(sleep 0.3; echo typed) | script -qec 'bash interactive' /dev/null | grep -v gemmfault:"
always

# heavy NAME PROGRAM PATTERN ARGUMENTS
heavy() {
    given "TEST_HEAVY is not set" test -n "${TEST_HEAVY:-}"
    given "$1 is not installed" command -v "$2"
    same "$1" "0 $3" "wrapped '$2' $4"
    always
}
heavy R Rscript '[0-9]+.*blas' "-e 'set.seed(1); a <- matrix(runif(9e5), 900); for (i in 1:5) b <- a %*% t(a + i); cat(format(sum(b), digits = 17), extSoftVersion()[\"BLAS\"])'"
heavy Octave octave '[0-9]+' "-q --eval 'rand(\"seed\", 1); a = rand(900); for i = 1:5, b = a * (a + i); end; printf(\"%.17g\", sum(b(:)))'"
heavy Julia julia '[0-9]' "-e 'using Random; Random.seed!(1); a = rand(900, 900); print(sum(sum(a * (a .+ i)) for i in 1:20))'"
heavy PyTorch "${TEST_TORCH:-python3-with-torch}" '[0-9]+' "-c 'import torch; torch.manual_seed(1); a = torch.rand(900, 900); print(sum((a @ (a + i)).double().sum().item() for i in range(9)))'"
finish
