#!/usr/bin/env bash
# contend, and the pools as allocators of run.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
one_cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
brief=(contend --trials 1 --seconds 0.01)
pools=slots-global,slots-locked,slots-hint,slots-cas,slots-padded,slots,tls,bins-global,bins

json "${brief[@]}" --alloc $pools,malloc,malloc-serial,mmap,blas-internal --callers 3 --work none,gemm -s 16 --hold 2
check "every allocator serves callers, and products verify" holds '(.rows | length) == 26 and all(.rows[]; .status == "ok" and (.work == "none" or .verified))'
check "fairness adds up to the rate" holds 'all(.rows[]; (.caller_mean * 3 / .calls_per_s | near(1; 1e-9)) and .caller_min <= .caller_mean and .caller_mean <= .caller_max)'
check "pools make few real allocations" holds 'all(.rows[] | select(.alloc | test("slots|tls|bins")); .real_allocs >= 2 and .real_allocs <= 12)'
check "waiting is not timed unasked" holds 'all(.rows[]; .lock_wait_share == null) and .rows[0].syscall_spins > 0'
json "${brief[@]}" --alloc slots-global --lock pthread,nospin,opportunistic,aggressive --callers 1,4 --lock-time --cpus "$one_cpu"
check "every lock works, and a lone caller never waits" holds 'all(.rows[]; .lock_wait_share >= 0 and .lock_wait_share <= 1 and (.callers > 1 or .lock_wait_share == 0))'
json contend --trials 1 --seconds 0.15
check "--seconds is the counted time" row '.seconds >= 0.15'
json "${brief[@]}" --callers 256 --hold 3 --cpus "$one_cpu"
check "256 callers" row '.calls_per_s > 0'
json "${brief[@]}" --alloc bins --bytes 3000 --cache 0,1M
check "a cache of nothing has no hits, and waste is told" holds '.rows[0].hits == 0 and .rows[1].real_allocs == 1 and .rows[1].wasted_bytes == 1096'
json "${brief[@]}" --slots 10 --hold 600
check "exhaustion is a failed row" holds '.rows[0].reason | test("slots.*in use")'
json "${brief[@]}" --work dsymv,dtrsv --callers 2 --isolate no,yes
check "the real BLAS, on one thread a caller, as threads and as processes" holds 'all(.rows[]; .verified and .threads_used == 1 and .alloc_used == "blas-internal")'
json "${brief[@]}" --work dsymv --alloc slots
check "a pool has no part in dsymv" exited 3
gf "${brief[@]}" --alloc blas-internal --hold 140
check "there is a caution before the library's table is passed" grep -q 'caution: 140 of' err
given "Netlib is not installed" test -e "$LIB/blas/libblas.so.3"
json "${brief[@]}" --alloc blas-internal --blas "$LIB/blas/libblas.so.3"
check "a BLAS without the allocator is unsupported" exited 3 'does not export'
always
gf contend --seconds 0.002 --alloc tls,mmap --trials 6
check "the table fits, and tells the cost of a system call" test "$(tr '\n' ' ' <out | grep -c 'costs about')" = 1 -a "$(wc -L <out)" -le 100

unsanitized
json sweep --alloc $pools --beta 0,1 -s 300 --trials 1 -r 20
check "each pool is an --alloc of gemm, and does not fault" holds 'all(.rows[]; .verified and .faults < 1)'
json diagnose --callers 2 -s 16 -k 16 --trials 2 -t 1
check "diagnose --callers runs its controls, and claims nothing on two trials" holds '([.controls[] | select(.experiment == "contend" and .status == "ok")] | length) == 4 and all(.findings[]; .code != "allocator-lock")'
finish
