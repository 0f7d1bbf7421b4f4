#!/usr/bin/env bash
# gpu without a device: its refusal, and the real module over a simulated runtime.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"

mkdir bare && cp "$builddir/gemmfault" bare/
attempt env CUDA_VISIBLE_DEVICES= bare/gemmfault gpu
check "without the module it exits 3 with the reason" exited 3 'no CUDA toolkit|no usable CUDA'

given "no CUDA toolkit was found" test -e "$builddir/gemmfault-cuda.so"
attempt env CUDA_VISIBLE_DEVICES= gemmfault gpu
check "without a device too" exited 3 'no usable CUDA device|cannot load the CUDA module'
attempt readelf -d "$builddir/gemmfault"
check "the program itself does not link CUDA" test "$(grep -c 'NEEDED.*libc\.' out) $(grep -cE 'NEEDED.*(cuda|cublas)' out)" = '1 0'

build_fake_cuda
simulated=(gpu -T d -n 24 -m 20 -k 6 --trials 1 --seconds 0.01 --env "LD_PRELOAD=$PWD/cuda.so")
json "${simulated[@]}" --alloc cudamalloc,async,bins-global,bins,reuse --host none,fresh,prefaulted,pinned,bins --callers 5 --streams 3 --mix 3
check "every allocator and destination verifies" holds '(.rows | length) == 25 and all(.rows[]; .verified and .calls_per_s > 0 and .gemm_us > 0)'
check "cudamalloc allocates for every free" holds 'all(.rows[] | select(.alloc == "cudamalloc"); .real_allocs == .frees)'
check "the bins and reuse for few" holds 'all(.rows[] | select(.alloc | test("bins")); .real_allocs <= 5 * 3 * 2 and .frees > 5 * 3 * 2 and .lock_wait_share != null) and all(.rows[] | select(.alloc == "reuse"); .real_allocs == 5)'
json "${simulated[@]}" -T s,d,c,z --layout row,col --trans NT,TN,CC
check "types, layouts and transpositions reach cuBLAS rightly" holds 'all(.rows[]; .verified)'
json "${simulated[@]}" --events own,shared --hold 3 --host bins
check "a shared event serves all six blocks of a call" holds '[.rows[] | .events_recorded / .frees * 3] == [6, 1]'
json "${simulated[@]}" --api-stats
check "--api-stats has each call of the loop" holds '.rows[0].api_stats | (map(.share) | add | near(1; 1e-6)) and all(.min_us <= .mean_us and .mean_us <= .max_us) and any(.call == "cudaEventRecord")'
gf "${simulated[@]:0:13}" --api-stats --env "LD_PRELOAD=./cuda.so"
check "...as a table" printed '^cublasGemm +0\.'
FAKE_CUDA=wrong gf "${simulated[@]}"
check "a wrong result fails its row" printed 'wrong result'
FAKE_CUDA=early gf "${simulated[@]}" --host pinned
check "checked calls free early, also with a copy to the host" printed 'wrong result'
FAKE_CUDA=full gf "${simulated[@]}" -n 400 --columns status
check "a full device fails clearly" printed 'cache emptied'
finish
