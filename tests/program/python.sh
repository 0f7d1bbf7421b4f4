#!/usr/bin/env bash
# The Python package, as pip installs it, and the recipes of docs/regions.md as they are written.
# shellcheck source=tests/tap.sh
. "${top_srcdir:-.}/tests/tap.sh"
helpers=$top_srcdir/tests/helpers
page=$top_srcdir/docs/regions.md
export OPENBLAS_NUM_THREADS=1 HOME=$scratch PYTHONPATH=$scratch/site PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_TARGET=$scratch/site
unset XDG_DATA_HOME JUPYTER_DATA_DIR
mkdir bin && printf '#!/bin/sh\nexec "%s" "$@"\n' "$PYTHON" >bin/python3 && printf '#!/bin/sh\nexec python3 -m pip "$@"\n' >bin/pip && chmod +x bin/*
PATH=$PWD/bin:$PATH
code_of_page() { awk -v wanted="$1" '/^```/ { inside = !inside; count += inside; next } inside && count == wanted' "$page"; }
# as_written WORDS: runs the commands of the page that have them.
as_written() { attempt bash -ec "$(awk '/^```/ { inside = !inside } !inside && sub(/^    /, "")' "$page" | grep -E -- "$1" || echo false)"; }

given "pip, setuptools or wheel is not installed" python3 -c 'import setuptools, wheel, pip'
given "NumPy is not installed" python3 -c 'import numpy'
mkdir -p checkout/docs && cp -r "$top_srcdir"/{pyproject.toml,python} checkout && cp "$page" checkout/docs && chmod -R u+w checkout
git -C checkout init -q && git -C checkout add . && git -C checkout -c user.name=test -c user.email=test@localhost commit -qm all
is_installed() { exited 0 && [ "$(python3 -c 'import gemmfault; print("gemmfault", gemmfault.__version__)')" = "$(gemmfault --version)" ] && [ -e site/gemmfault/py.typed ]; }
attempt pip install "git+file://$PWD/checkout"
check "it installs from a git URL, with the command's version" is_installed
rm -rf site
attempt sh -c 'pip wheel ./checkout && pip install gemmfault-*-py3-none-any.whl'
check "...from a wheel" is_installed
rm -rf site
cd checkout && as_written 'pip install' && cd ..
check "...and from the checkout" is_installed
reason=$skipping
again() { skipping=$reason; }

script='import gemmfault
with gemmfault.region("kept") as kept: block = b"x" * (80 << 20)
with gemmfault.region("loop") as loop:
    for _ in range(6): len(b"x" * (40 << 20))
print(*(round(count / (40 << 20)) for part in (kept, loop) for count in (part.faulted_bytes, part.refaulted_bytes)))
print(loop)'
gf trace -- python3 -c "$script"
check "a region has its bytes, and prints its line" test "$(head -n 1 out) $(grep -c '<string>:4: 6 blocks of 40' out)" = '2 0 6 5 1'
gf trace -- python3 -c 'from gemmfault import region
first, second = region("first").__enter__(), region("second").__enter__()
first.__exit__(); block = b"x" * (40 << 20); second.__exit__()
print(first.faulted_bytes >> 20, second.faulted_bytes >> 20)'
check "regions that overlap, as those of tasks do, each end their own" printed '^0 40$'
attempt python3 -c "import ctypes; ctypes.CDLL(None).prctl(41, *map(ctypes.c_ulong, (1, 0, 0, 0))); $script"
check "without a trace it has totals, and says how to get lines" test "$(head -n 1 out) $(grep -c 'lines, put .gemmfault trace' out)" = '2 0 6 5 1'

given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
attempt env GEMMFAULT_RECYCLE=no python3 "$helpers/late.py"
check "fix() says when it can do nothing" exited 0 'nothing is recycled, because .* switched off'
check "...and then the program refaults" holds '.is_fixed == false and .cured[0] > .plain[0] / 2 and .cured[1] > 1000 and .later > 1000'
peak=$(jq .peak_mib out)
is_cured() { holds ".is_fixed and .is_whole and .is_zero and .cured[0] < .plain[0] / 10 and .cured[1] < .plain[1] / 10 and .later < .plain[0] / 10 and .peak_mib < $peak * 1.25 + $1"; }
attempt python3 "$helpers/late.py"
check "fix() cures large and medium blocks and later libraries, with zeros and a bounded peak" is_cured 0
check "...and says so" exited 0 'recycled from now on'
gf trace -- python3 "$helpers/late.py"
check "...also under trace" is_cured 10
build hook.so private.c -shared -fPIC -fno-builtin && build exports.so private.c -shared -fPIC -fno-builtin -DEXPORTS -Wl,-z,lazy
for library in hook exports; do
    attempt python3 -c "import ctypes, os, gemmfault
libc = ctypes.CDLL(None); libc.dlopen.restype = ctypes.c_void_p
library = ctypes.CDLL('', handle=libc.dlopen(b'./$library.so', os.RTLD_LAZY | os.RTLD_DEEPBIND)); library.make.restype = ctypes.c_void_p
block = library.make(); assert gemmfault.fix(); library.drop(ctypes.c_void_p(block))"
    check "a library's own free stays its own: $library" exited 0
done
gf fix -- python3 -c 'import gemmfault; assert gemmfault.fix()'
check "under fix it has nothing to add" exited 0 'already runs under'
attempt env PATH=/nowhere "$PYTHON" -c 'import gemmfault; assert not gemmfault.fix()'
check "without the command it says so" exited 0 'not on the PATH'
again

given "ipykernel is not installed" python3 -c 'import ipykernel, jupyter_client'
as_written install-kernel
check "the kernel is installed" exited 0
cells=("$(code_of_page 1)" $'%%gemmfault\nkept = np.ones(20_000_000)' $'%%gemmfault\ndel kept\n6 * 7' $'def twice(x):\n    return x * 2'
    $'%%gemmfault\n\nfor _ in range(20): twice(a)' $'%%gemmfault\n1 / 0')
attempt python3 "$helpers/kernel.py" gemmfault "${cells[@]}" 'import time; print("asleep", flush=True); time.sleep(30)' \
    'import gemmfault; gemmfault.fix(); [len(twice(a)) for _ in range(9)]' "${cells[4]}"
jq 'map(gsub("\\s+"; " "))' out >all && mv all out
check "the cell that refaults is blamed, with its own line" holds '.[0] | test("in .In\\[1\\].[.,] .* is refaults.* In\\[1\\]:5: .* b = np.sqrt\\(a\\) \\+ 1 .*out=.*gemmfault.fix")'
check "the one that fills an array is not" holds '.[1] | contains("first touches") and (test("is refaults|gemmfault.fix") | not)'
check "nor is the one that frees it, whose value is still shown" holds '.[2] | contains("not the problem") and endswith("42")'
check "a function from another cell has its line there" holds '.[4] | contains("In[4]:2 in twice") and contains("return x * 2")'
check "an error is still an error, and an interrupt interrupts" holds '(.[5] | endswith("ZeroDivisionError")) and (.[6] | endswith("KeyboardInterrupt"))'
given "strict overcommit switches recycling off" fails grep -qx 2 /proc/sys/vm/overcommit_memory
check "after fix() the cell no longer refaults" holds '.[8] | contains("Page faults") and (test("is refaults|gemmfault.fix") | not)'
again
given "ipykernel is not installed" python3 -c 'import ipykernel, jupyter_client'
attempt python3 "$helpers/kernel.py" python3 '%load_ext gemmfault' "${cells[0]}"
check "another kernel gives totals, and says how to get lines" holds '.[1] | test("about [0-9]{3,} MiB faulted.*\n.*install-kernel")'
again

given "pytest is not installed" python3 -c 'import pytest'
code_of_page 2 >test_model.py
as_written 'pytest --gemmfault'
check "the page's test is within its limit" exited 0
as_written 'sample no|compare'
check "the page's gate passes an unchanged suite" exited 0
sed -i '1s/^/# One more line.\n/; s/np.sqrt(a, out=a)/a = np.sqrt(a)/' test_model.py && rm change.jsonl
as_written 'save change|compare'
check "...and fails a bad edit, whose line comes first" test "$status $(grep -m 1 '^[+-][0-9]' out | grep -c 'test_model.py:10 in test_smoothing')" = '4 1'
cat >>test_model.py <<'END'


@pytest.mark.limit_refaults("20 MiB")
def test_needs_its_memory():
    arrays = [np.ones(5_000_000) for _ in range(4)]
    assert arrays


def test_without_a_limit():
    test_smoothing()
END
only_one_fails() { exited 1 && printed '^FAILED test_model.py::test_smoothing' && printed '1 failed, 2 passed' && printed '^7[0-9][0-9] MiB refaulted, and the limit is 200 MiB' && printed "$1"; }
attempt python3 -m pytest -W error
check "without the option a limit does nothing" exited 0
for workers in '' '-n2'; do
    [ -z "$workers" ] || given "xdist is not installed" python3 -c 'import xdist'
    gf trace -- python3 -m pytest --gemmfault $workers
    check "pytest $workers fails the one test over its limit, and shows the line" only_one_fails 'a = np.sqrt\(a\)'
    attempt python3 -m pytest --gemmfault $workers
    check "...and without a trace says how to get it" only_one_fails 'For lines, put .gemmfault trace'
done
sed -i 's/"20 MiB"/"20 apples"/' test_model.py
attempt python3 -m pytest --gemmfault -k needs
check "a limit that is no size is an error" printed 'takes one size.*20 apples'
finish
