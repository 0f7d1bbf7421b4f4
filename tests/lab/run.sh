#!/usr/bin/env bash
# run, against the real kernel and real libraries.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

unsanitized
once -t 1 --huge no
check "one thread and small pages: a fault a page" row ".pages == 8388608 / $PAGE and (.faults / .pages | near(1; 0.01)) and .huge_share == 0"
once -t 1 --huge no --beta 1
check "beta 1: two faults a page" row '.faults / .pages | near(2; 0.02)'
for prefault in memset touch populate parallel guarded; do
    once -t 2 --huge no --beta 1 --prefault $prefault -s 1000 --offset 16
    check "$prefault: one fault a page, even with beta 1 and unaligned" row '(.faults / .pages | near(1; 0.01)) and .prefault_ms > 0 and (.ms - .prefault_ms - .gemm_ms | near(0; 1e-6))'
done
for alloc in arena mmap malloc shm; do
    once -F -M --alloc $alloc
    check "-F -M with $alloc: no faults" row '.faults < 2 and .start == "resident" and .prefault == "memset"'
done
for alloc in mmap shm; do
    once -t 1 --huge no --alloc $alloc
    check "$alloc: every output is fresh, and its phases are timed" row '(.faults / .pages | near(1; 0.01)) and .alloc_ms > 0 and .free_ms > 0'
done
once -t 1 --huge no -s 256 -r 100 --memory 2M
check "outputs stay fresh as the window is renewed" row '(.faults / .pages | near(1; 0.02)) and .checked_calls == 100'
once -t 1 --huge no -n 64 -m 8 -T d --pad 8184 --prefault populate
check "wide padding is neither counted nor populated" row '.pages == 64 and (.faults | near(64; 1))'
once -t 1 --alloc malloc --huge no
check "glibc's malloc recycles 8 MiB" row '.faults < 0.05 * .pages'
once -s 128 -r 1000 --memory 16M
small=$(jq '.rows[0].peak_rss_mib' out)
once -s 128 -r 10000 --memory 16M
check "ten times the calls take no more memory" row ".peak_rss_mib | near($small; 1)"
once -s 128 -r 1000 --memory all
check "--memory all maps every repetition" row '.peak_rss_mib > 125'
json run -n 1024 -k 32 -H -M
check "the headline command stays under 512 MiB" row '.peak_rss_mib < 512 and .trials >= 6 and .ms_low <= .ms and .ms <= .ms_high'
given "jemalloc is not installed" test -e "$LIB/libjemalloc.so.2"
once --alloc malloc --preload jemalloc
check "a preloaded malloc is in force" row '.malloc_path | test("jemalloc")'
always

unsanitized
with_huge_pages
once -t 1 -H
check "-H: a fault for each huge page" row '(.faults | near(4; 0.5)) and .huge_share > 0.99'
once -HM --alloc aligned
check "-HM combines" row '.huge == "yes" and .prefault == "memset" and .huge_share > 0.99'
once -H --alloc malloc -s 100
check "huge pages that were not obtained are warned of" warned no-huge-pages
always

once -s 64
check "unknown is null" row '.ms_low == null and .alloc_ms == null and .speedup == null and .verified'
check "rates follow from ms" row '(.gflops * .ms * 1e6 / (8 * 64 * 64 * 32) | near(1; 1e-9)) and (.output_gbps * .ms * 1e6 / 32768 | near(1; 1e-9))'
check "the result has the keys of the design" holds '.format_version == 1 and .command == "run" and .experiment == "gemm" and .machine.kernel != null'
gf -q -s 64 -r 10
check "-q prints seconds alone" test "$(grep -cE '^[0-9]+\.[0-9]+$' out)/$(wc -l <out)" = 1/1
gf -q -s 8 --save quiet.jsonl
json report quiet.jsonl
check "...of one trial of 1000 calls" row '.reps == 1000 and .trials == 1'
gf -s 64 --trials 1
check "text fits 100 columns" fits
OMP_NUM_THREADS=1 once -s 64
check "OMP_NUM_THREADS is honoured" row '.threads == "auto" and .threads_used == 1'
once -s 64 -t $(($(nproc) + 1))
check "more threads than CPUs are warned of" warned oversubscribed
once -T ' D ' --huge NO --memory '64 mb' --trans nt -s 1e2 --cpus all
check "values are read as people type them" row '.type == "d" and .huge == "no" and .trans == "NT" and .m == 100'
json sweep --like numpy -s 512,1024 --dry-run
check "--like numpy advises from 4 MiB" holds '[.rows[] | .type + .alloc + .huge] == ["dmallocsystem", "dmallocyes"]'

json sweep -T s,d,c,z --layout row,col --trans NN,TC,CN -n 37 -m 53 -k 70 --beta -2.5 -F --pad 3 --offset 24 --trials 1 -r 2
check "every type, layout and transposition verifies" holds '(.rows | length) == 24 and all(.rows[]; .verified)'
json sweep -s 90 --beta 1 --alloc arena,mmap,malloc,calloc,aligned,shm,reuse --start fresh,resident --prefault none,touch,populate,parallel --trials 1 -r 3
check "C's contents are defined and kept under every allocator" holds 'all(.rows[]; .verified)'

given "the kernel refuses NUMA policies here" machine numa
once -s 256 --numa node:0
check "pages land on the node that was asked for" row '.nodes == "0:100%" and .remote_share == 0'
always

while read -r path name threading bits; do
    given "$path is not installed" test -e "$path"
    once -s 200 -T z -t 1 --blas "$path"
    check "${path#"$LIB"/} is identified and verifies" row ".verified and .threads_used == 1 and .blas_name == \"$name\" and .blas_threading == $threading and .blas_integer_bits == $bits"
    if [ "$threading" = '"serial"' ]; then
        refuses 3 'runs 1' -s 8 -t 2 --blas "$path"
    else
        once -s 200 -t 2 --blas "$path"
        check "${path#"$LIB"/} runs two threads when asked" row '.threads_used == 2'
    fi
    always
done <<END
$LIB/openblas-pthread/libopenblas.so.0 OpenBLAS "pthread" 32
$LIB/openblas-pthread/libblas.so.3 OpenBLAS "pthread" 32
$LIB/openblas-openmp/libopenblas.so.0 OpenBLAS "openmp" 32
$LIB/openblas-serial/libopenblas.so.0 OpenBLAS "serial" 32
$LIB/openblas64-pthread/libopenblas64.so.0 OpenBLAS "pthread" 64
$LIB/blis-pthread/libblis.so.4 BLIS "pthread" 32
$LIB/blis-pthread/libblas.so.3 BLIS null 32
$LIB/blas/libblas.so.3 Netlib "serial" 32
${TEST_OPENBLAS:-\$TEST_OPENBLAS} OpenBLAS "pthread" 32
${TEST_MKL:-\$TEST_MKL} MKL "openmp" 32
END

build fake.so fake_blas.c -shared -fPIC
fake=(-T d -n 30 -m 20 -k 7 --blas ./fake.so --beta 2 -F)
once "${fake[@]}" --trans TN
check "a prefixed 64-bit Fortran-only library works" row '.verified and .blas_integer_bits == 64 and .blas_name == null'
for mode in one-element nan idle no-beta; do
    refuses 1 'wrong result' "${fake[@]}" --env FAKE_BLAS=$mode
done
refuses 1 'wrong result' "${fake[@]}" --env FAKE_BLAS=one-element --alloc malloc
refuses 1 'the trial (was killed by signal 11|exited)' "${fake[@]}" --env FAKE_BLAS=crash

for bad in 0 -5 99999999999999999999 1.5 0x10 ten ''; do
    refuses 2 '-n: .*whole number from 1' -n "$bad"
done
refuses 2 '--prefault: .*none, memset, touch' --prefault popluate
refuses 2 '--memory: .*size' --memory 12X
refuses 2 '--beta: .*point' --beta 0,5
refuses 2 '--beta' --beta nan
refuses 2 'sweep takes lists' -k 1,2
refuses 2 'no option' --pref touch
refuses 2 'needs a value' -k
refuses 2 'not a command' diagnos
refuses 2 'misalign' --offset 3
refuses 2 'hugetlb needs' --huge hugetlb --alloc malloc
refuses 3 'needs [0-9.]+ [TPE]iB of memory' -s 2000000
refuses 3 'needs .* of memory' -s 2147483647 -k 2147483647 -T z
refuses 3 'cannot load' --blas libnothing.so
refuses 3 'no cgemm' --blas libm.so.6
refuses 3 'could not preload' --preload libnothing.so
refuses 3 'usable CPUs' --cpus 1023
refuses 3 'numa' --numa node:1000
given "there is a hugetlb pool" grep -qE '^HugePages_Total: +0' /proc/meminfo
refuses 3 'hugetlb' --huge hugetlb
always

json info
check "info describes the machine and the BLAS" holds ".machine.page_bytes == $PAGE and .blas.blas_name == \"OpenBLAS\""
check "every unavailable feature has a reason" holds '(.rows | length) > 10 and all(.rows[]; (.status == "ok") == (.reason == null))'
json info --blas libnothing.so
check "a BLAS that cannot be loaded is unavailable" holds '.blas == null and (.rows[0].reason | test("cannot load"))'
gf info
check "info fits 100 columns" fits
finish
