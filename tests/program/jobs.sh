#!/usr/bin/env bash
# trace on whole jobs: processes, time, records that have no end, ranks, and faults that need a name.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
build jobs jobs.c -g -fno-builtin -pthread
pages=$((40 * 1048576 / PAGE))
says() { tr '\n' ' ' <out | grep -qE -- "$1"; }

for kind in orphans ignored; do
    traced -- ./jobs $kind
    check "$kind: workers that nobody waits for are counted once" holds ".summary | .verdict == \"refaults\" and (.run_faults / (20 * $pages) | near(1; 0.05))"
done
check "processes: each has its own faults and bytes" holds "[.processes[] | select(.name == \"worker\" and (.faults / (10 * $pages) | near(1; 0.05)) and (.refaulted_bytes / 1048576 | near(360; 1)))] | length == 2"
check "...and they add up" holds '([.processes[].faults] | add) == .summary.run_faults and .processes[1].parent == .processes[0].pid'
traced -- ./jobs forks
check "so are brief ones that the kernel reaps" holds ".summary.run_faults / (10 * $pages) | near(1; 0.1)"
check "...and the first block of each is promised no huge pages" holds '.summary.saving_high_seconds == 0'
traced -- ./jobs last-thread
check "a thread that outlives the first keeps its lines" holds ".sites[0] | .line == $(line_of jobs.c request) and .blocks == 5"
traced -- timeout 0.5 sh -c './jobs 8; sleep 9 & wait'
check "a script that timeout kills" holds ".summary.run_faults > $pages"
loop='for ((i = 0; i < 200; i++)); do /bin/true; done'
plain=$(bash -c "$loop; cut -d ' ' -f 10,11 /proc/\$\$/stat; :" | tr ' ' +)
traced -- bash -c "$loop"
unsanitized
check "the faults of our own libraries are left out" holds ".summary.run_faults / ($plain) | near(1; 0.2)"
always

traced --save server.jsonl -- ./jobs server
check "a server: idle time is told from busy time" holds '.summary | .verdict == "refaults" and .busy_seconds < .run_seconds - 2.5'
check "the timeline adds up" holds '(.summary as $all | [([.timeline[].faults] | add) / $all.run_faults, ([.timeline[].refaulted_bytes] | add) / $all.refaulted_bytes] | all(near(1; 0.01))) and .timeline[-1].to_seconds == .summary.run_seconds'
check "...and has memory resident to its end" holds '.timeline[-1].resident_bytes > 0'
# In the pause that follows the set-up, whose last look also spans the faults of a request or two.
pause=$(jq -s "map(select(.type == \"tick\" and .faults > 9.9 * $pages))[0].seconds + 0.3" server.jsonl)
json report server.jsonl --from "$pause"
check "--from leaves the set-up out" holds ".sites[0].line == $(line_of jobs.c request) and ([.sites[].faulted_bytes] | add / 1048576 | near(400; 70))"
json report server.jsonl --to "$pause"
check "--to has it alone" holds ".summary.verdict == \"first-touch\" and .sites[0].line == $(line_of jobs.c model) and (.summary.faulted_bytes / 1048576 | near(400; 70))"
gf report <(jq -c 'if .type == "tick" and .faults > 15 * '"$pages"' then .seconds += 60 else . end' server.jsonl)
check "the text names the set-up, and the busy time" says 'was busy for .* set-up, and are over after .* --from [0-9.]+ concludes'
gf report server.jsonl --table timeline --format csv --columns from_seconds,faults
check "--table timeline" printed '^0,[0-9]+'
refuses 2 'after the end' report server.jsonl --from 1h
refuses 2 'before --to' report server.jsonl --from 2 --to 1
refuses 3 'format 1, which has no times' report "$top_srcdir/tests/released/trace-2.jsonl" --from 0.1
refuses 2 'is for a trace' report "$top_srcdir/tests/released/run.jsonl" --to 1

has_blocks() { json report live.jsonl && holds ".sites[0].blocks >= $1"; }
setsid gemmfault trace --save live.jsonl -- ./jobs endless 2>/dev/null &
leader=$!
check "report reads a trace that is being recorded" eventually has_blocks 3
check "...which has a verdict and a line, and is incomplete" holds ".summary.complete == false and .summary.verdict == \"refaults\" and .sites[0].line == $(line_of jobs.c request)"
seen=$(jq '.sites[0].blocks' out)
check "...and grows" eventually has_blocks $((seen + 1))
program=$(jq '.processes[0].pid' out)
json trace --pid "$program" --seconds 1 --save watched.jsonl
check "--pid finds the refaults of a running process" holds '.summary | .verdict == "refaults" and .refaulted_bytes > 0.5 * .faulted_bytes and .run_seconds >= 1 and .next == ["gemmfault", "trace", "--", "./jobs", "endless"] and .saving_low_seconds == 0'
check "...in the time that it watches" holds ".summary.faulted_bytes / 40 / 1048576 < .summary.run_seconds / 0.02 + 2"
kill -KILL -- -$leader
wait $leader 2>/dev/null
check "after SIGKILL to the whole job it keeps what it had" has_blocks $((seen + 1))
check "...and says so" warned incomplete
sleep 30 &
gf trace --pid $! --seconds 0.1
kill $!
check "an idle process gets no all-clear" says 'It was idle'
eventually gone "$program"
refuses 125 'no running process' trace --pid "$program"
refuses 125 'takes no program' trace --pid 1 -- true
refuses 125 'is for --pid' trace --seconds 1 -- true

json report server.jsonl
check "a whole file is complete" holds '.summary.complete and .warnings == []'
json report <(head -c -700 server.jsonl)
check "a file that is cut gives the rest" holds '.summary.complete == false and .summary.verdict == "refaults" and ([.warnings[].code] | index("incomplete"))'
refuses 1 'ends before its first counts' report <(head -n 1 server.jsonl)
changed() { jq -c "if .type == \"$1\" then $2 else . end" server.jsonl; }
refuses 1 'line [0-9]+: it names a frame' report <(changed stack '.frames += [99999]')
refuses 1 'it names a stack' report <(changed sample '.stack = 0')
refuses 1 'it names a sample' report <(changed tick '.bursts += [[-1]]')
refuses 1 'neither an earlier one nor the next' report <(changed process '.id = 1e9')
refuses 1 'later than the one before' report <(changed tick '.seconds = 1')
refuses 1 'format version 3' report <(sed '1s/"format_version":2/"format_version":3/' server.jsonl)
json report <(changed tick '., {type: "later", id: 7} | .newer = 1')
check "unknown types and keys are passed over" holds '.summary.complete and .summary.verdict == "refaults"'
json report <(changed process '.parent = .pid')
check "a process that is its own parent does no harm" exited 0

# saved_as VARIABLE...: the name that --save s.jsonl comes to.
saved_as() { rm -f s.*jsonl && env "$@" gemmfault trace --save s.jsonl -o /dev/null -- true && echo s.*jsonl; }
while read -r name variables; do
    # shellcheck disable=SC2086 # Several words.
    check "$variables: $name" test "$(saved_as $variables)" = "$name"
done <<'EOF'
s.jsonl SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=-5
s.jsonl SLURM_JOB_ID=7 SLURM_PROCID=0
s.jsonl SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1
s.jsonl SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=4000
s.3.jsonl SLURM_JOB_ID=7 SLURM_PROCID=3 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4
s.5.jsonl SLURM_JOB_ID=7 SLURM_PROCID=1 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 RANK=5 LOCAL_RANK=1 WORLD_SIZE=8
s.jsonl RANK=5
s.2.jsonl PALS_RANKID=2
s.1.jsonl FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2
s.jsonl OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0
EOF
as_rank() { OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=$1 PMIX_NAMESPACE=$2 ROUNDS=$3 gemmfault trace --save "$2.jsonl" -o /dev/null -- sh -c 'exec ./jobs $ROUNDS'; }
as_rank 0 job 1 && as_rank 1 job 12 && as_rank 1 other 1
# Rank 0 waits for the other, as in a collective.
jq -c --argjson s "$(jq -s 'map(.seconds) | max' job.1.jsonl)" 'if .type == "end" then {type: "tick", seconds: ($s + 0.001), faults: 11000, system_seconds: 0.03, busy_seconds: $s}, . else . end' job.0.jsonl >waits.jsonl
json report waits.jsonl job.1.jsonl --save both.jsonl
check "a job may gain what its worst rank does, or nothing" holds '.summary.saving_seconds > .ranks[1].cost_seconds / 2 and .summary.saving_low_seconds < .summary.saving_seconds / 4'
check "...and the command has its launcher" holds '.summary.next[:6] == ["mpirun", "-n", "2", "gemmfault", "fix", "--"]'
cp out both.json
json report job.1.jsonl both.jsonl waits.jsonl
check "a merged file beside its parts counts each rank once" holds ".summary.runs == 2 and .summary.run_faults == $(jq .summary.run_faults both.json)"
json report waits.jsonl <(jq -c 'if .type == "run" then .small_seconds_per_gib /= 10 else . end' job.1.jsonl)
check "each rank has its own prices" holds ".ranks[0].cost_seconds == $(jq '.ranks[0].cost_seconds' both.json) and .ranks[1].cost_seconds < $(jq '.ranks[1].cost_seconds' both.json) / 3"
refuses 2 'different jobs' report job.0.jsonl other.1.jsonl
refuses 2 'same rank' report job.1.jsonl other.1.jsonl
for rank in 0 1; do
    RANK=$rank LOCAL_RANK=$rank WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 TORCHELASTIC_ERROR_FILE=/t/none_$rank/attempt_0/$rank/error.json gf trace --save torch.jsonl -- true
done
refuses 2 'different jobs' report torch.0.jsonl torch.1.jsonl
refuses 2 'of no job' report server.jsonl watched.jsonl

traced -- ./jobs objects
check "small objects in a heap that is trimmed" holds ".summary.verdict == \"refaults\" and .summary.next[1] == \"fix\" and .sites[0].line == $(line_of jobs.c object) and (.sites[0].refaulted_bytes / 390e6 | near(1; 0.15))"
traced -- ./jobs holes
check "freed memory that is not reused" holds '.summary | .verdict == "fragmentation" and .next[1] == "fix" and .saving_seconds > 0'
traced -- ./jobs unwritten
check "malloc's pages that are read and then written" holds '.summary | .verdict == "refaults" and .unexplained_share < 0.1'
traced -- ./jobs headers
check "blocks of which only the header's page is used" holds '.summary | .unexplained_share < 0.4 and .refaulted_bytes > 0.8 * .faulted_bytes'
traced -- ./jobs seldom
check "nothing is promised for blocks that are filled only now and then" holds '.summary | .verdict == "refaults" and .saving_high_seconds < .cost_seconds / 10'
cp jobs _polars_runtime
traced -- ./_polars_runtime purges
check "an allocator that purges one mapping and fills another refaults, and is named" holds '.summary | .verdict == "refaults" and .allocator == "polars" and .next[1] == "tune" and .refaulted_bytes > 0.8 * .faulted_bytes'
gf trace -o report -- ./_polars_runtime purges
check "...with its setting" grep -q _RJEM_MALLOC_CONF= report

given "Python is not installed" test -x "$PYTHON"
traced -- "$PYTHON" -c 'for _ in range(8): [[(i, i) for i in range(1000)] for _ in range(400)]'
check "so is CPython's" holds '.summary | .allocator == "cpython" and .next[1] == "tune"'
always

gf trace --save helper.jsonl -- ./jobs helper
check "a main thread that computes beside a helper is seen" jq -se 'map(.bystander_share) | max > 0.1' helper.jsonl
gf report <(jq -c 'if .type == "run" then .bystander_share = 1 else . end' helper.jsonl)
check "...and then nothing is promised" says 'off the critical path.* save up to '

dd if=/dev/zero of=data bs=1M count=24 conv=fsync status=none
given "the scratch folder is in memory" fails grep -qE 'tmpfs|ramfs' <(stat -f -c %T .)
traced -- ./jobs file data
check "faults on a mapped file" holds ".summary.verdict == \"file-faults\" and .summary.major_faults > 1000 and .sites[0].line == $(line_of jobs.c file)"
finish
