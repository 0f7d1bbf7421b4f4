#!/usr/bin/env bash
# The HTML page in a real browser, and speedscope's format against its published schema.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
released=$top_srcdir/tests/released
build jobs jobs.c -g -fno-builtin -pthread
gf trace --save server.jsonl -- ./jobs 6
# Two more sites, with names that would be markup, under one caller.
hostile='</script><img src=//x onerror=alert(1)>\"'\''&amp;'
jq -sc --arg name "$hostile" '(map(select(.type == "frame")) | length) as $frames | (map(select(.type == "stack")) | length) as $stacks |
    (map(select(.type == "sample")) | length) as $samples | .[0] += {program: [$name]} | .[] |
    if .type == "run" then {type: "frame", function: $name, file: ("/home/someone/" + $name + ".c"), line: 1, own: true, source: $name},
        {type: "frame", function: "needle", file: "b.c", line: 2, own: true}, {type: "frame", function: "outer", file: "b.c", line: 3, own: true},
        {type: "stack", frames: [$frames + 1, $frames + 3]}, {type: "stack", frames: [$frames + 2, $frames + 3]}, .
    elif .type == "process" then .name = $name
    elif .type == "end" then (1, 2 | {type: "sample", id: ($samples + .), stack: ($stacks + .), kind: "malloc", bytes_min: 1e8, bytes_max: 1e8}),
        {type: "tick", seconds: 9, busy_seconds: 9, system_seconds: 9, faults: 3.6e5, resident_bytes: 1e8, bursts: [[$samples + 1, 1, 9, 9e8, 8e8], [$samples + 2, 1, 3, 3e8, 2e8]]}, .
    else . end' server.jsonl >hostile.jsonl
gf report hostile.jsonl -o trace.html
check "a name that ends in .html gives a page, without home folders" test "$(head -c 15 trace.html) $(grep -c someone trace.html)" = '<!DOCTYPE html> 0'

browse() { attempt timeout 100 "$PYTHON" "$top_srcdir/tests/helpers/browser.py" "$@" && jq -s . out >all && mv all out; }
bar() { echo ".flame span[title^='$1']"; }
width() { echo "value:Math.round(100 * document.querySelector(\"$(bar "$1")\").offsetWidth / document.querySelector('.flame ul').offsetWidth)"; }
overflow='value:document.documentElement.scrollWidth > innerWidth'
paper='value:getComputedStyle(document.body).backgroundColor'
unsanitized
given "Chromium is not installed" command -v chromium
browse trace.html width:1100 open: 'value:[...document.querySelectorAll("h2")].map(e => e.textContent)' \
    'value:[".items b", ".items code", ".flame code", "td:nth-child(3)", "h1"].map(s => document.querySelector(s).textContent)' 'value:document.images.length' \
    "$(width b.c:2)" "click:$(bar b.c:2)" "$(width b.c:2)" "$(width 'x onerror')" key:Escape "$(width b.c:2)" \
    key:ArrowDown key:ArrowDown key:ArrowRight key:Enter 'value:document.activeElement.textContent' "$(width b.c:2)" 'click:.flame button' "$(width b.c:2)" \
    'click:.flame input' type:NEEDLE 'value:document.querySelector("output").textContent' 'value:[...document.querySelectorAll(".found")].map(e => e.textContent)' \
    "$paper" scheme:dark "$paper" width:360 "$overflow" script:no open: "$(width b.c:2)" 'value:document.querySelector(".tools").offsetWidth'
check "the page has no error, and makes no request" holds 'length == 18 and .[-1] == []'
check "it has the timeline, the flame graph and the processes" holds '.[0] == ["Timeline", "Flame graph", "Processes"]'
check "hostile names stay text" jq -e --arg name "$hostile" '(.[1] | .[1:4] == [$name, $name, $name] and all(contains("onerror=alert(1)"))) and .[2] == 0' out
check "a click zooms, and Esc undoes it" holds '.[3] > 2 and .[3] < 50 and .[4] >= 99 and .[5] == 0 and .[6] == .[3]'
check "so do the arrows with Enter, and the button" holds '.[7] == "b.c:2 in needle" and .[8] >= 99 and .[9] == .[3]'
check "a search marks its bars, and sums them" holds '.[3] as $width | (.[10] | rtrimstr("% of the cost") | tonumber | near($width; 1)) and .[11] == ["b.c:2 in needle"]'
check "it has a dark scheme, and fits a phone" holds '.[12] != .[13] and .[14] == false'
check "without script it reads the same, less the tools" holds '.[3] as $width | (.[15] | near($width; 1)) and .[16] == 0'
height="value:document.querySelector('.flame ul').offsetHeight"
browse trace.html open: "$height" "value:document.querySelector('.flame ul').style.width = '3px'" "$height"
check "calls that are too thin to see take no rows" holds '.[2] > 0 and .[2] < .[0] / 2'
gf report "$released/diagnose-2.jsonl" -o diagnosis.html
browse diagnosis.html width:360 open: 'value:[".conclusion p", "svg text", "td", "pre"].map(s => document.querySelectorAll(s).length)' "$overflow"
check "the lab's page has a conclusion, a plot, tables and code" holds '(.[0] | all(. > 0)) and .[1:] == [false, []]'
always

gf info --format html
check "a result with no plot is a page too" printed '</html>'
gf sweep -k 1..201 --plot bars --dry-run --format html
check "...and one with too much to plot" printed '</html>'
# A thousand deep stacks that share nothing.
jq -nc '{format_version: 2, experiment: "trace", command: "trace", settings: {}, machine: {}}, (range(40000) | {type: "frame", function: "function_with_a_long_name_\(.)", file: "/src/test_module_\(.).py", line: 1, own: true, source: ("x = y + z; " * 8)}),
    (range(1000) | {type: "stack", frames: [range(40 * . + 1; 40 * . + 41)]}), {type: "run", id: 1, page_bytes: 4096, small_seconds_per_gib: 1, ended: true},
    (range(1; 1001) | {type: "sample", id: ., stack: ., kind: "malloc"}), {type: "tick", seconds: 99, system_seconds: 99, faults: 8e4, bursts: [range(1; 1001) | [., 0, 1, 4e7 / .]]}, {type: "end"}' >large.jsonl
gf report large.jsonl --format html
check "a very large trace gives a page under 2 MB" test "$(grep -o data-weight out | wc -l)" -gt 2000 -a "$(wc -c <out)" -lt 2000000

json report hostile.jsonl
cost=$(jq .summary.cost_seconds out)
gf report hostile.jsonl --format speedscope
check "speedscope's weights are the cost" holds ".profiles[0] | (.weights | add) == .endValue and (.endValue / 1e6 | near($cost; 0.001))"
check "...and its stacks run from the outside in" holds '.shared.frames as $frames | any(.profiles[0].samples[]; map($frames[.] | [.name, .line]) == [["b.c:3 in outer", 3], ["b.c:2 in needle", 2]])'
refuses 2 'speedscope is only for the result of a trace' run --format speedscope
gf report hostile.jsonl --format speedscope
given "scripts/extras has not fetched its schema" test -s "$EXTRAS/file-format-schema.json"
given "jsonschema is not installed" "$PYTHON" -c 'import jsonschema'
check "it passes the published schema" "$PYTHON" -m jsonschema -i out "$EXTRAS/file-format-schema.json"
check "...which not everything does" fails "$PYTHON" -m jsonschema -i <(jq '.profiles[0].unit = "pages"' out) "$EXTRAS/file-format-schema.json"
finish
