#!/usr/bin/env bash
# The source against docs/architecture.md.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
src=$top_srcdir/src

# "FOLDER USED" for each use that the page's table allows, with each folder's use of itself first.
awk -F'|' '$2 ~ /^ `[a-z]+\/` $/ { gsub(/[`\/ ]/, "", $2); gsub(/[`,]/, "", $4); n = split($2 $4, used, " ")
    for (i = 1; i <= n; i++) print $2, used[i] }' "$top_srcdir/docs/architecture.md" >allowed
check "the page has every folder" diff <(awk '$1 == $2 { print $1 }' allowed | sort) <(find "$src" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort)
check "a folder may use only those above it, so there is no circle" awk '$1 == $2 { above[$1] } !($2 in above) { print; failed = 1 } END { exit failed }' allowed

(cd "$src" && grep -rE --include='*.[ch]' '^#include "' .) | sed -E 's|^\./([a-z]+)/[^"]*"([a-z.]+)/.*|\1 \2|' | sort -u >included
check "each folder includes what the page allows it, and the page allows no more" diff <(sort allowed) included

# A declaration in the wrong header would pass that check.
(cd "$builddir/src" && find . -name 'e-*.o' -exec nm -Ag {} +) |
    awk '{ split($1, path, "/") } $2 == "U" { wants[path[2], $3] } $2 ~ /[TDRB]/ { home[$3] = path[2] }
        END { for (pair in wants) { split(pair, part, SUBSEP); if (part[2] in home) print part[1], home[part[2]] } }' | sort -u >linked
check "the objects' symbols were read" grep -qx 'cmd engine' linked
check "they link to nothing else either" none < <(sort allowed | comm -13 - linked)

gemmfault __names >names
{
    awk '$1 == "command" || $1 == "column" { print $2 }' names
    awk '$1 == "column" { print $3 }' names | grep -vxE 'id|trials|baseline_id|speedup(_low|_high)?|verdict|status|reason'
} | sort -u | sed 's/.*/"&"/' >particular
check "there are names to look for" grep -qx '"prefault"' particular
# The code of a warning may be spelt like a metric.
check "the generic layers name no command, experiment, axis or metric" none < <(grep -nFf particular --exclude=warning.c "$src"/engine/* "$src"/output/* "$src"/view/{axes,plot,table}.c)
awk '$1 == "command" { print "\"" $2 "\""; print "command_" $2 }' names >commands
check "shared code in cmd/ names no command" none < <(grep -nwFf commands "$src"/cmd/{arguments,destination,help,likeness,main,measure,options,tabulate}.c)
check "view/ adds nothing to a result" none < <(grep -nE '(warn|_set[a-z_]*|_give[a-z_]*)\((page->)?result' "$src"/view/*.c)

# Also on paths that no test takes.
find "$src" -name '*.c' -exec cat {} + | tr -s '\n ' ' ' | grep -oE '(record_[a-z_]+|rows_[a-z_]+|row_[a-z_]*interval)\(([^(),;]|\([^();]*\))+, "[^"]*"' | sed -E 's/.*"(.*)"/\1/; s/_(low|high)$//' | sort -u >used
check "the keys in the source were found" has_lines 150 used
check "each of them is declared" none < <(gemmfault __keys | sort | comm -13 - used)
finish
