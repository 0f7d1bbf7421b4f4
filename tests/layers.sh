#!/usr/bin/env bash
# The source against docs/architecture.md.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
src=$top_srcdir/src

# "FOLDER SIBLING..." for each row of the page's table, in its order.
awk -F'|' '$2 ~ /^ `[a-z\/]+\/` $/ { gsub(/[` ]|\/` /, "", $2); gsub(/[`,]/, "", $4); print $2, $4 }' "$top_srcdir/docs/architecture.md" | sed 's|/ | |' >table
(cd "$src" && find . -name '*.[ch]' | cut -c 3-) >files
check "the page has every folder" diff <(awk '{ print $1 }' table | sort) <(xargs dirname <files | sort -u)

# Each of these is a list of "FOLDER USED".
(cd "$src" && xargs grep -H '^#include "') <files | sed -E 's|/[^/]*:#include "| |; s|/[^/]*"$||' | awk '$1 != $2' | sort -u >included
# The libraries stand in for functions of libc's, and have hooks that their runtime calls. late.c
# stands in for one of the runtime's.
nm -D --defined-only "$builddir"/libgemmfault*.so | sed -n 's/.* T \([^@]*\).*/\1/p' >wrapped
printf '%s\n' before_program after_failed_program before_filter before_syscall >>wrapped
sed -nE '/libc_stub/d; s|(.*)/([^/]*)\.c$|\1 \2|p' files | while read -r folder name; do
    (cd "$builddir/src" && nm -Ag "$folder"/*-"$name".o 2>/dev/null)
done | awk 'NR == FNR { wrapped[$1]; next } $3 in wrapped || ($1 ~ /-late\.o:/ && $2 != "U") { next } { sub(/\/[^\/]*$/, "", $1) }
    $2 == "U" { wants[$1, $3] } $2 ~ /[TDRB]/ { defines[$1, $3]; home[$3] = $1 }
    END { for (pair in wants) if (split(pair, part, SUBSEP) && !(pair in defines) && part[2] in home) print part[1], home[part[2]] }' wrapped - | sort -u >linked

# Prints the uses that break a rule of the page.
forbidden() {
    awk 'function top(folder) { sub(/\/.*/, "", folder); return folder }
        function is_bare(folder) { return folder ~ /\/bare$|^prefault$/ }
        NR == FNR { place[$1] = NR; for (i = 2; i <= NF; i++) listed[$1, $i]; next }
        !($2 in place) || place[$2] > place[$1] { print $0 ": not above it" }
        top($1) == top($2) && !(($1, $2) in listed) { print $0 ": not in its row" }
        top($1) " " top($2) ~ /^(lab program|program lab|lab inside)$/ { print $0 ": across the products" }
        top($1) != "inside" && top($2) == "inside" && $2 != "inside/shared" { print $0 ": not shared" }
        (top($1) == "inside" || is_bare($1)) && top($2) != "inside" && !is_bare($2) { print $0 ": not bare" }' table "$1"
}
check "each folder includes what the page allows it, so there is no circle" none < <(forbidden included)
check "...and the page allows no more" none < <(awk '{ for (i = 2; i <= NF; i++) print $1, $i }' table | sort | comm -23 - included)
# A declaration in the wrong header would pass that check.
check "the objects' symbols were read" grep -qx 'cmd engine' linked
check "...the libraries' too" grep -qx 'inside/recycler inside/runtime' linked
check "they link to nothing else either" none < <(forbidden linked)
(cd "$src" && xargs grep -hoE '\b(struct|enum|union) [a-z_]+ \{') <files | awk '{ print $2 }' | sort >types
check "no two types have one name" none < <(uniq -d types && has_lines 100 types || echo "too few were found")

gemmfault __names >names
{
    awk '$1 == "command" || $1 == "column" { print $2 }' names
    awk '$1 == "column" { print $3 }' names | grep -vxE 'id|trials|baseline_id|speedup(_low|_high)?|verdict|status|reason'
} | sort -u | sed 's/.*/"&"/' >particular
check "there are names to look for" grep -qx '"prefault"' particular
# The code of a warning may be spelt like a metric, and so may a key of another's format.
check "the generic layers name no command, experiment, axis or metric" none < <(grep -nFf particular --exclude=warning.c --exclude=settings.c --exclude=speedscope.c "$src"/engine/* "$src"/output/*.[ch] "$src"/output/views/{axes,plot,table}.c)
awk '$1 == "command" { print "\"" $2 "\""; print "command_" $2 }' names >commands
check "shared code in cmd/ names no command" none < <(grep -nwFf commands "$src"/cmd/{arguments,destination,help,likeness,main,measure,options,tabulate}.c)
check "a view adds nothing to a result" none < <(grep -nE '(warn|_set[a-z_]*|_give[a-z_]*)\((page->)?result' "$src"/output/views/*.c "$src"/{lab,program}/*/view*.c)

# Also on paths that no test takes.
find "$src" -name '*.c' -exec cat {} + | tr -s '\n ' ' ' | grep -oE '(record_[a-z_]+|rows_[a-z_]+|row_[a-z_]*interval)\(([^(),;]|\([^();]*\))+, "[^"]*"' | sed -E 's/.*"(.*)"/\1/; s/_(low|high)$//' | sort -u >used
check "the keys in the source were found" has_lines 150 used
check "each of them is declared" none < <(gemmfault __keys | sort | comm -13 - used)
finish
