#!/usr/bin/env bash
# Values are read as people type them, and a doubtful one is pointed out.
# shellcheck disable=SC2016 # The variables are jq's.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
old=$top_srcdir/tests/released/sweep.jsonl

# means OPTION TEXT JSON: the values of an axis, or the value of a setting.
means() {
    json sweep --dry-run "$1" "$2"
    local key=${1##-}
    key=${key##-}
    check "$1 '$2' is $3" holds "\"${key//-/_}\" as \$key | if .rows[0] | has(\$key) and \$key != \"reps\" then [.rows[][\$key]] else .settings[\$key] end == $3"
}
means -n 1K '[1024]'
means -n ' 1.5k, 2 Ki,1e3' '[1536, 2048, 1000]'
means -n 4,8, '[4, 8]'
means -k 1k..4kx2 '[1024, 2048, 4096]'
means --memory 2Gi 2147483648
means --memory '1.5 MB' 1572864
means --margin 25% 25
means --margin '2.5 %' 2.5
means --time-limit 30s 30
means --time-limit 500ms 0.5
means --time-limit '2 min' 120
means --time-limit 1h30m 5400
means --time-limit 1:30:05 5405
means --time-limit 1.000 1
means --idle 0..1s+500ms '[0, 0.5, 1]'
means --huge on,OFF,true,0,system '["yes", "no", "yes", "no", "system"]'
for wrong in '-n 1.5' '-n 1KB' '-n 4,,8' '-n ,' '-n 0x10' '--memory 2X' '--memory 5000.5' '--margin 5s' '--beta nan' \
    '--time-limit 1:30' '--time-limit 1h30' '--time-limit 1:75:00' '--time-limit 5%' '--huge maybe'; do
    refuses 2 'is not valid' sweep --dry-run "${wrong% *}" "${wrong#* }"
done

refuses 2 "'1.000' is ambiguous" sweep -n 1.000
refuses 2 'ambiguous' sweep --memory 1.048.576
refuses 2 'decimals with a point' sweep --margin 2,5
refuses 2 'for one number, write 8192' run -n 8,192
refuses 0 'list of 2 values; for one number, write 8192' sweep --dry-run -n 8,192
refuses 0 'for one number, write 0\.5' sweep --dry-run --beta 0,5
gf sweep --dry-run -n 64,128 -m 8,24 -k 100,200,300,400 --beta 0,1
check "usual lists pass without a word" test "$status" = 0 -a ! -s err
gf compare "$old" - --fail-slower 10% --across blas, --columns k,ms, < <(cat "$old")
check "a gate takes a percent sign" fails grep -q 'not valid' err

gf report "$old" --format MD
check "md is Markdown" printed '^# gemmfault sweep'
for pair in svg:svg md:markdown CSV:csv tsv:tsv json:json txt:text log:text; do
    gf report "$old" -o "r.${pair%:*}"
    check "r.${pair%:*} gets ${pair#*:}" cmp "r.${pair%:*}" <(gemmfault report "$old" --format "${pair#*:}")
done
gf report "$old" -o r.html --format csv
check "--format prevails over the name" cmp r.html r.CSV
refuses 2 'no result is written as png' report "$old" -o new.png
refuses 2 'use --save' sweep -o new.jsonl
gf run -s 16 -r 1 -q -o seconds.csv
check "-q prints its number under any name" grep -qxE '[0-9.e-]+' seconds.csv

odd=$'a\e[2J\xc2\x9bb\xef\xbf\xbfc\xe2\x80\xaed'
cp "$old" '"=1+1"' && cp "$old" ' @x' && cp "$old" "$odd"
gf compare '"=1+1"' ' @x' --format tsv --columns source
check "TSV has no formula, in quotes or after a space" test "$(sed -n 2,3p out | xargs -d '\n')" = "'\"=1+1\" ' @x"
gf compare '"=1+1"' ' @x' --format csv --columns source
check "...nor has CSV" test "$(sed -n 2,3p out | xargs -d '\n')" = "\"'\"\"=1+1\"\"\" ' @x"
is_harmless() { grep -q 'a.*2J.b.c.d' out && ! LC_ALL=C grep -qE $'\e|\xc2\x9b|\xef\xbf\xbf|\xe2\x80\xae' out err; }
for format in text markdown tsv csv svg; do
    gf compare "$old" "$odd" --format $format
    check "$format shows a name without its control characters" is_harmless
done
given "xmllint is not installed" command -v xmllint
check "...and is well formed" xmllint --noout out
always
gf trace --format markdown --private no -o out.md -- true "$odd"
check "a command is printed so that the shell reads it back" test "$(eval "$(sed -n 's/^gemmfault trace.* true/printf %s/p' out.md)")" = "$odd"

unsanitized
given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
[ -n "$skipping" ] || build harms harms.c -fno-builtin -pthread
for setting in HEADROOM=1Gi 'HEADROOM=12.5 %' RECYCLE=On CLEAR=false MIN_BYTES=2M HUGE=off FIX=no; do
    attempt env "GEMMFAULT_$setting" gemmfault fix --verbose -- ./harms load
    check "GEMMFAULT_$setting is understood" test "$(grep -c ' takes ' err) $(grep -c 'recycled [0-9]' err)" = '0 1'
done
attempt env GEMMFAULT_RECYCLE=off GEMMFAULT_VERBOSE=no gemmfault fix -- ./harms load
check "...and so is no, which is silent" test "$status" = 0 -a ! -s err
gf fix --headroom 2.5% --clear off --print-env
check "fix passes on what it has understood" test "$(grep -cE "HEADROOM=2\.5%|CLEAR=no" out)" = 2
finish
