#!/usr/bin/env bash
# Reports that are meant for posting give nothing away, and stay useful.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
exec </dev/null
export HOME=$scratch/alice
mkdir "$HOME"
build "$HOME/planted" planted.c -g -O2 -pthread -l:libopenblas.so.0
cat >"$HOME/job" <<'END'
#!/bin/sh
case $GLIBC_TUNABLES in *hugetlb*) echo "no login with hunter2" >&2 && exit 3 ;; esac
[ "$NUMPY_MADVISE_HUGEPAGE" = 0 ] || sleep 0.1
END
chmod +x "$HOME/job"
# Markdown may put a backslash in any of them.
shows() { tr -d '\134' <out | grep -qF -- "$1"; }
discreet() { [ -s out ] && ! tr -d '\134' <out | grep -E -- "hunter2|alice|secret-host"; }
# The host's real name may be any word at all.
elsewhere() { jq -c '(.. | objects | select(.host != null) | .host) = "secret-host"' "$1" >"$2"; }

gf tune --format markdown --save tune.jsonl --candidates glibc-huge,numpy-no-huge --runs 4 \
    --prepare 'true hunter2' --check 'true hunter2' -- "$HOME/job" --password=hunter2
check "tune's Markdown has no argument, command, home or line of stderr" discreet
check "...nor the host" fails grep -qE '^\W*host\W' out
check "...but has the program and the remedy" shows "NUMPY_MADVISE_HUGEPAGE=0 ~/job ..."
check "...and how a candidate failed" shows 'exited with status 3'
gf trace --format markdown -o report --save trace.jsonl -- env TOKEN=hunter2 "$HOME/planted"
cp report out
check "so has trace's" discreet
check "...which has its lines" shows planted.c:

for kind in tune trace; do
    elsewhere $kind.jsonl far.jsonl
    for format in markdown svg 'json --private yes' 'text --private YES' 'csv --private yes'; do
        # shellcheck disable=SC2086 # Several words.
        gf report far.jsonl --format $format
        check "a saved $kind, as $format, gives nothing away" discreet
    done
    gf report far.jsonl --format markdown --private no
    for word in hunter2 secret-host "$HOME"; do
        check "...and with --private no has ${word##*/}" shows "$word"
    done
    gf report far.jsonl --format json
    check "...as JSON has by default" shows hunter2
done
sed "s|$HOME|/gpfs/home/alice|g" tune.jsonl >far.jsonl
gf report far.jsonl --format markdown
check "a home on another machine goes too" discreet
for rank in 0 1; do
    PMI_RANK=$rank gemmfault trace -o report --save rank.jsonl -- true
    elsewhere rank.$rank.jsonl far.$rank.jsonl
done
json report far.0.jsonl far.1.jsonl --private yes
check "ranks are still seen to share a host" holds '[.ranks[].host] == ["host-1", "host-1"]'
gemmfault run -s 64 --trials 1 --save run.jsonl >/dev/null 2>&1
elsewhere run.jsonl far.jsonl
gf compare far.jsonl --vs run.jsonl --format markdown
check "a comparison names no host either" discreet
finish
