#!/usr/bin/env bash
# However libraries are loaded, a call reaches the routine that it would have, and is seen there.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

build host loading.c -ldl -pthread
for name in 1 2; do build blas$name.so named_blas.c -shared -fPIC -DNAME=$name; done
build sysv.so named_blas.c -shared -fPIC -DNAME=3 -Wl,--hash-style=sysv,-z,noseparate-code
build indirect.so named_blas.c -shared -fPIC -DNAME=4 -DINDIRECT
build bare.so named_blas.c -shared -fPIC -DNAME=5 -nostartfiles
plugin() { build "$1.so" loading.c -shared -fPIC -DPLUGIN -pthread "${@:2}"; }
plugin lazy -Wl,-z,lazy "$PWD/blas1.so"
plugin sealed -fno-plt -Wl,-z,now,-z,relro "$PWD/blas1.so"
plugin stored -DSTORED "$PWD/blas1.so"
plugin unlinked -Wl,-z,lazy
plugin waits -DWAITS -Wl,-z,now "$PWD/blas1.so"
plugin old "$PWD/sysv.so"
plugin chooser "$PWD/indirect.so"

# reaches NAME OUTPUT CALLS STEP...: the host prints OUTPUT, plain and wrapped, and trace sees CALLS.
reaches() {
    local wrapper
    for wrapper in '' 'gemmfault fix --when always --min-size 0 --' "env LD_PRELOAD=$builddir/libgemmfault.so:${LD_PRELOAD:-}" \
        'gemmfault trace --format json -o trace.json --'; do
        # shellcheck disable=SC2086 # Several words.
        attempt timeout 20 $wrapper ./host "${@:4}"
        [ "$status $(cat out)" = "0 $2" ] || break
    done
    check "$1: as the plain run" test "$wrapper: $status $(cat out)" = "$wrapper: 0 $2"
    cp trace.json out
    check "$1: seen in the right library" holds "[.rows[] | \"\(.blas | sub(\".*/\"; \"\")):\(.calls)\"] | sort | join(\" \") == \"$3\""
}
reaches "no BLAS at all" private ''
reaches "private" '1 1 private' blas1.so:2 open - ./lazy.so call 0 call 0
reaches "bound lazily" '1 1 private' blas1.so:2 open l ./lazy.so call 0 call 0
reaches "-fno-plt, sealed" '1 private' blas1.so:1 open l ./sealed.so call 0
reaches "a stored address" '1 private' blas1.so:1 open - ./stored.so call 0
reaches "a global BLAS first" '2 global' blas2.so:1 open g ./blas2.so open - ./lazy.so call 1
reaches "a global BLAS after binding" '1 global' blas1.so:1 open - ./lazy.so open g ./blas2.so call 0
reaches "a global BLAS before lazy binding" '2 global' blas2.so:1 open l ./lazy.so open g ./blas2.so call 0
reaches "a BLAS made global later" '2 global' blas2.so:1 open l ./lazy.so open - ./blas2.so open g ./blas2.so call 0
reaches "deep binding" '1 global' blas1.so:1 open g ./blas2.so open d ./lazy.so call 1
reaches "deep and lazy binding" '1 global' blas1.so:1 open g ./blas2.so open dl ./lazy.so call 1
reaches "a caller that links none, among several" '2 global' blas2.so:1 open - ./blas1.so open g ./blas2.so open l ./unlinked.so call 2
reaches "a caller that finds none" 'refused private' '' open - ./blas1.so open - ./unlinked.so
reaches "dlsym and dladdr" '2 ./blas2.so dgemm_ private' blas2.so:1 open - ./blas2.so direct 0
reaches "an old hash table, beside code" '3 private' sysv.so:1 open - ./old.so call 0
reaches "a constructor that waits for a call" '1 1 private' blas1.so:2 open - ./waits.so call 0
check "...and nothing went unobserved" holds 'all(.warnings[]; .code != "unobserved")'

steps=() expected=
for i in $(seq 0 99); do
    steps+=(open - "./blas$((1 + i % 2)).so" direct "$i" close "$i")
    expected+="$((1 + i % 2)) ./blas$((1 + i % 2)).so dgemm_ "
done
reaches "a hundred loads and unloads" "${expected}private" 'blas1.so:50 blas2.so:50' "${steps[@]}"

unobserved() { holds "any(.warnings[]; .code == \"unobserved\" and (.message | test(\"$1\")))"; }
reaches "an IFUNC" '4 private' '' open - ./chooser.so call 0
check "...is reported as unobserved" unobserved 'indirect.so.*IFUNC'
gf fix --verbose -- ./host open - ./chooser.so call 0
check "...by fix too" exited 0 'dgemm_ in .*indirect.so may go unobserved'
reaches "no start-up code" '5 ./bare.so dgemm_ private' '' open - ./bare.so direct 0
check "...is reported as unobserved" unobserved 'bare.so.*start-up code'
reaches "no start-up code, and another library later" '5 ./bare.so dgemm_ private' '' open - ./bare.so direct 0 open - ./blas1.so
check "...is reported as unobserved" unobserved 'bare.so.*start-up code'
steps=()
for i in $(seq 0 64); do
    cp blas2.so "copy$i.so"
    steps+=(open - "./copy$i.so")
done
reaches "more libraries than hooks" '2 ./copy64.so dgemm_ private' '' "${steps[@]}" direct 64
check "...are reported as unobserved" unobserved 'too many'
reaches "forks while another thread loads libraries" 'few hangs private' '' forks ./sysv.so "${steps[@]:0:180}"

cat >status.c <<'END'
double ddot_(const int *n, const double *x) { return *n > 0 ? *x * *x : 0; }
int dgemm_() { return 42; }
END
echo 'int dgemm_(); int main(void) { int n = 1; double x = 1; return dgemm_("N", "N", &n, &n, &n, &x, &x, &n, &x, &n, &x, &x, &n); }' >caller.c
$CC -std=c11 -shared -fPIC -o status.so status.c && $CC -std=c11 -o caller caller.c "$PWD/status.so"
gf trace --table calls -- ./caller
check "a routine that returns a status, as f2c's do, still does" exited 42 '^ *1  dgemm'

mkdir susan
cp blas2.so susan/
given "a sanitizer's runtime must be preloaded first" test -z "$SANITIZER"
LD_PRELOAD=$PWD/susan/blas2.so reaches "a preloaded BLAS, whatever its name" '2 global' blas2.so:1 open - ./lazy.so call 0
protections() { LD_PRELOAD=$PWD/blas1.so:$PWD/sysv.so "$@" cat /proc/self/maps | awk '/(blas1|sysv).so$/ { print $2 }' | uniq | xargs; }
check "a hooked library's pages get their protection back" test "$(protections gemmfault fix --)" = "$(protections env | grep r-xp)"
always

given "Netlib's BLAS is not installed" test -e "$LIB/blas/libblas.so.3"
[ -n "$skipping" ] || build netlib awkward.c -pthread -Wl,--no-as-needed,-rpath,"$LIB/blas" "$LIB/blas/libblas.so.3"
gf trace --table calls -o trace.txt -- gemmfault fix --when always -- ./netlib stack-bytes
check "both together add under 4 KiB to a thread's stack" test "$(cat out)" -lt $(($(./netlib stack-bytes) + 4096)) -a "$(grep -c '^ *1  dgemm' trace.txt)" = 1
always

readelf -d "$builddir/libgemmfault.so" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' >needed
check "the library needs libc alone" test "$(grep -vE '^(libdl|libpthread|librt|ld-linux)' needed)" = libc.so.6
nm -D --defined-only "$builddir/libgemmfault.so" | awk '$2 == "T" { print $3 }' | grep -vxE '_init|_fini' | LC_ALL=C sort >defined
check "...and defines no BLAS routine" test "$(sed 's/@.*//' defined | xargs)" = \
    '__asan_default_options __gmon_start__ dladdr execv execve execvp execvpe fexecve mremap popen posix_spawn posix_spawnp prctl syscall system'
finish
