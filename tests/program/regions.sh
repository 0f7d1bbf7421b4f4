#!/usr/bin/env bash
# Regions in C, C++ and Fortran.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
# region NAME ENTRIES FAULTED REFAULTED VERDICT, in MiB.
region() { holds ".regions[] | select(.name == \"$1\") | .entries == $2 and (.faulted_bytes / 1048576 | near($3; 1)) and (.refaulted_bytes / 1048576 | near($4; 1)) and .verdict == \"$5\""; }
flags=(-g -fno-builtin -pthread "-I$top_srcdir/include" -Wall -Wextra -Wpedantic -Werror)
build regions regions.c "${flags[@]}"
attempt ./regions
check "outside a trace they do nothing, with nothing linked" test "$status" = 0 -a ! -s out -a ! -s err
traced --save regions.jsonl -- ./regions
check "a region has its own bytes and verdict" region loop 1 240 200 refaults
check "the one that allocates a block does not pay for it" region allocates 1 0 0 not-faults
check "the one that fills it does, and is not blamed for what was freed before" region fills 1 40 0 first-touch
check "the one that frees it does not" region frees 1 0 0 not-faults
check "one that is entered again and again refaults, and counts once inside itself" region step 12 240 200 refaults
check "an outer one has the refaults of all that it holds, whatever their names" region all 1 280 240 refaults
check "the run as a whole is as without them" holds '.summary.refaulted_bytes / 1048576 | near(760; 2)'
cp out live.json
json report regions.jsonl
check "they are saved" diff <(jq -c '.regions[] | del(.cost_seconds, .seconds)' live.json) <(jq -c '.regions[] | del(.cost_seconds, .seconds)' out)
json report regions.jsonl --region fills
check "--region gives its sites" holds "[.sites[].line] == [$(line_of regions.c once)] and .summary.verdict == \"first-touch\" and (.regions | length) == 1"
gf report regions.jsonl --region loop
check "...and says what it is about" printed "^Page faults cost about .* of the .* in 'loop'[.,]"
gf report regions.jsonl
check "the text lists the costliest" test "$(grep -cE '^(all|loop|step) .* refaults$' out) $(fits && echo fits)" = '3 fits'
gf report regions.jsonl --table regions --format csv --columns name,entries
check "--table regions" printed '^step,12'
refuses 2 "no region 'lop'" report regions.jsonl --region lop
refuses 2 'takes no --from' report regions.jsonl --region loop --from 0.01
refuses 1 'it names a sample' report <(jq -c 'if .type == "region" then .bursts += [[9999]] else . end' regions.jsonl)
for rank in 0 1; do PMI_RANK=$rank gf trace --save job.jsonl -- ./regions; done
json report job.0.jsonl job.1.jsonl
check "ranks add up" region loop 2 480 400 refaults

traced -- ./regions others
for name in thread child "never ended"; do
    check "$name: its faults count" region "$name" 1 240 200 refaults
done
check "a child that outlasts a region is no longer in it" region "starts a worker" 1 0 0 not-faults
traced -- ./regions excess
check "an end too many, no name and a deep nest do no harm" region later 1 240 200 refaults
check "...and too many names are told of" holds '(.regions | length > 15000) and any(.warnings[]; .message | contains("too many names"))'

build fixed regions.c "${flags[@]}" -no-pie -fno-pie
traced -- ./fixed
check "a program at a fixed address" region loop 1 240 200 refaults
given "there is no C++ compiler" g++ -x c++ "${flags[@]}" -o plus "$top_srcdir/tests/helpers/regions.c"
traced -- ./plus
check "C++" region loop 1 240 200 refaults
always
given "gfortran is not installed" gfortran -std=f2008 -Wall -o fortran "$top_srcdir/include/gemmfault.f90" "$top_srcdir/tests/helpers/regions.f90"
traced -- ./fortran
check "Fortran" region solve 6 240 200 refaults
check "...also outside a trace" cmp printed <(./fortran)
finish
