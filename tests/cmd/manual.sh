#!/usr/bin/env bash
# The manual against the code, every example in it, and completion.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
gemmfault __names >names
plain() { sed 's/\\f[BIRP]//g; s/\\-/-/g; s/\\&//g; s/\\(aq/'\''/g; s/\\e/\\/g' "$@"; }
mkdir man
for page in "$top_srcdir"/man/*; do plain "$page" >"man/${page##*/}"; done
cat man/*.1 >page1
cp man/gemmfault-diagnostics.7 page7

undocumented() {
    awk '$1 == "machine" { print $2 } $1 == "column" { print $3 } $1 == "option" { for (i = 3; i <= NF; i++) print $i }' names |
        sort -u | while read -r name; do grep -qwF -- "$name" page1 || echo "$name"; done | none
}
check "the manual has every option, value, column and machine key" undocumented
grep -A1 '^\.TP' page1 | grep -oE -- '--[a-z-]+' | sort -u >defined
check "...with an entry for each option, and for no other" diff defined <(awk '$1 == "option" && $3 ~ /^--/ && $3 != "--help" { print $3 }' names | sort -u)
lacking() {
    awk -v command="$1" '$1 == "option" && $2 == command && $3 !~ /^(-h|--help)$/ { print $3 }' names |
        while read -r name; do grep -qE -- "(^|[^a-z-])$name([^a-z-]|$)" "man/gemmfault-$1.1" || echo "$name"; done
    grep -q "^\$ gemmfault" "man/gemmfault-$1.1" || echo "an example"
    grep -qF "gemmfault-$1(1)" man/gemmfault.1 || echo "a way to it from gemmfault(1)"
}
while read -r command; do
    check "gemmfault-$command(1) has its options and an example" none < <(lacking "$command" 2>&1)
done < <(sed -n 's/^command //p' names)
without_default() {
    awk 'function close_entry() { if (tag ~ /--[a-z-]+ [a-z]/ && body !~ /[Dd]efault|--size/) print tag }
        /^\.(TP|PP|S[HS])/ { close_entry(); tag = ""; if (/TP/) { getline tag; gsub(/"/, "", tag); gsub(/ +/, " ", tag); body = tag }; next } { body = body " " $0 }' page1
}
check "each option that takes a value has its default" none < <(without_default)
check "each candidate is there, as the code defines it" diff <(sed -n 's/^candidate //p' names) \
    <(sed -n '/^\.SH CANDIDATES/,/^\.SH COLUMNS/p' page1 | sed '1,/^\.TP/d; $d' | tr '\n' ' ' | sed 's/ \.TP /\n/g; s/ $/\n/' | sed 's/^\.B //')
check "every page and document that the manual cites is installed" none < <({ cat page1 page7 | grep -oE '[a-z-]+\.md\b' | grep -vxE '(report|machine).md' && ls man; } |
    sort -u | while read -r name; do grep -qE "(man|docs)/$name" "$top_srcdir/Makefile.am" || echo "$name"; done)
for kind in finding warning; do
    check "gemmfault-diagnostics(7) has each $kind, and no other" diff <(awk -v kind=$kind '$1 == kind { print $2 }' names | sort) \
        <(sed -n "/^\.SH ${kind^^}S/,/^\.SH/ s/^\.SS //p" page7 | sort)
done
check "the manual has every variable of the preloaded library" diff <(grep -ohE '"GEMMFAULT_[A-Z_]+"' "$top_srcdir"/src/inside/shared/*.h | tr -d '"' | sort) <(grep -oE 'GEMMFAULT_[A-Z_]+' page1 | sort -u)
check "...and every exit status" test "$(sed -n '/^\.SH EXIT/,/^\.SH/ s/^\.B \([0-9]*\)$/\1/p' page1 | xargs)" = '0 1 2 3 4 125 126 127'

gf --help
check "--help fits a screen, and leads with diagnose" test "$(wc -l <out)" -le 24 -a "$(grep -m1 '^  ' out | awk '{ print $1 }')" = diagnose
awk '$1 == "command" { print $2 }' names | xargs -I{} gemmfault {} --help >out
check "each command's help fits 100 columns" fits
check "...and names values by what they are" test "$(grep -cE -- '--[a-z-]+ (TEXT|WORD|X|N)\b' out)" = 0 -a "$(grep -cE -- '--(check COMMAND|input FILE|timeout SECONDS)' out)" = 3

# shellcheck source=completion/gemmfault
. "$top_srcdir/completion/gemmfault"
completes() {
    COMP_WORDS=(gemmfault "${@:2}") COMP_CWORD=$(($# - 1))
    _gemmfault
    [ "${COMPREPLY[*]}" = "$1" ]
}
check "completion: commands" completes diagnose dia
check "completion: options of the default command" completes '--prefault --preload' --pre
check "completion: values, within a list" completes 'none,populate none,parallel' sweep --prefault none,p
check "completion: not a program's own options" completes '' fix -- ls --pre

# Examples run as written, but at a small size and with a stand-in for the user's program.
mkdir -p examples/build bin && ln -s "$builddir" examples/build/default
cat >bin/gemmfault <<END
#!/bin/bash
small=(--trials 1 -r 1)
[[ " \$* " == *" -"[sn]" "* || \$* == *--shapes* ]] || small+=(-s 96)
[[ \$* != *--resume* ]] || small=()
case \$1 in
diagnose | sweep | run) exec "$builddir/gemmfault" "\$@" "\${small[@]}" ;;
-*) exec "$builddir/gemmfault" "\$@" -r 1 ;;
contend | ipi) exec "$builddir/gemmfault" "\$@" --trials 1 --seconds 0.002 ;;
gpu) CUDA_VISIBLE_DEVICES= "$builddir/gemmfault" "\$@" --trials 1; [ \$? = 3 ] ;;
survey) exec "$builddir/gemmfault" "\$@" --parts ipi --trials 1 ;;
compare) "$builddir/gemmfault" "\$@" || [[ \$? = 1 && \$* == *--fail-slower* ]] ;; # One trial cannot be judged.
tune) exec "$builddir/gemmfault" tune --trials 1 --candidates fix --margin 1000 "\${@:2}" ;;
*) exec "$builddir/gemmfault" "\$@" ;;
esac
END
chmod +x bin/gemmfault
printf '#!/bin/sh\nexec "%s" "$@"\n' "$PYTHON" >bin/python3 && chmod +x bin/python3
echo 'import numpy as np; print((np.ones((200, 4)) @ np.ones((4, 200))).sum())' >examples/model.py
{
    # program/python.sh runs those of regions.md. A comment marks what needs another machine.
    sed -nE 's/^    (\$ )?((gemmfault|mpirun|srun) .*)/\2/p' "$top_srcdir"/{README,docs/[!r]*.md,docs/recycling.md} | grep -v '# needs'
    cat page1 page7 | sed -n '/^\.EX/,/^\.EE/p' | sed -e ':a' -e '/\\$/ { N; s/\\\n//; ba }' | sed -n 's/^\$ //p'
} | awk '!seen[$0]++' >commands
check "there are examples" has_lines 20 commands
given "NumPy is not installed" "$PYTHON" -c 'import numpy'
reason=$skipping
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
while read -r example; do
    [[ $example != *@(mpirun|job.\*)* ]] || given "Open MPI is not installed" command -v mpirun
    [[ $example != *@(old|new).jsonl* ]] || given "BLIS is not installed" test -d "$LIB/blis-pthread"
    attempt env -C examples PATH="$PWD/bin:$PATH" bash -c "${example//\/usr\/local\/lib\/gemmfault/$builddir}" </dev/null
    check "example: $example" test "$status" = 0 -a "$(grep -c 'cannot be preloaded' err)" = 0
    skipping=$reason
done <commands
always

# As a user on a system where nothing is installed.
printf '#!/bin/sh\necho 1000\n' >bin/id
for manager in dpkg-query rpm pacman; do ln -s /bin/false bin/$manager; done
chmod +x bin/id
for system in 'debian:apt-get install .*libjansson-dev' 'fedora:dnf install .*jansson-devel' 'arch:pacman -S .*jansson'; do
    echo "ID=${system%%:*}" >os-release
    attempt env PATH="$PWD/bin:$PATH" PACKAGES_SYSTEM=os-release PACKAGES_CONDA= "$top_srcdir/scripts/run"
    check "without root, scripts/run prints the command for ${system%%:*}" exited 3 "sudo ${system#*:}"
done
mkdir -p tree/scripts && cp "$top_srcdir/scripts/packages" tree/scripts/
printf '#!/bin/sh\necho "$@" >asked\n' >bin/micromamba && chmod +x bin/micromamba
attempt env -u MAMBA_EXE PATH="$PWD/bin:$PATH" PACKAGES_SYSTEM=os-release tree/scripts/packages build
check "with micromamba it gets them into the build folder" grep -q "^create .*--prefix $PWD/tree/build/conda --override-channels --channel conda-forge .*gcc jansson" asked
finish
