"""Runs the programs of bench/programs under fix and under each peer, in shuffled rounds.

Usage: programs.py [ROUNDS [PROGRAM...]], with gemmfault on the PATH. BENCH_PYTHON names a Python
with NumPy 2, pandas, scikit-learn, PyTorch, Polars, PyArrow and JAX, and BENCH_CANDIDATES some of
tune's candidates.
Each program prints the seconds of its own work and then a result, which must be the plain run's.
"""
import json
import math
import mmap
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CANDIDATES = os.environ.get(
    "BENCH_CANDIDATES", "fix,fix-no-clear,glibc-keep-huge,jemalloc-keep-huge,mimalloc-keep-huge,tcmalloc-keep"
).split(",")
INTERPRETERS = {
    ".py": [os.environ.get("BENCH_PYTHON", "python3")],
    ".m": ["octave", "-q"],
    ".R": ["Rscript"],
    ".jl": ["julia"],
}
COMPILERS = {
    ".c": ["gcc", "-O2", "-g", "-fno-builtin"],
    ".f90": ["gfortran", "-O2", "-g"],
    ".cpp": ["g++", "-O2", "-g", "-march=native", "-pthread", "-I/usr/include/eigen3"],
}
REFAULTS_FROM = 1.1  # A program refaults if anything makes it this much faster.


def gemmfault(*words):
    done = subprocess.run(["gemmfault", words[0], "--format", "json", *words[1:]], capture_output=True, check=True)
    return json.loads(done.stdout)["rows"]


def command_for(source, work):
    tool = INTERPRETERS.get(source.suffix) or COMPILERS[source.suffix]
    if not shutil.which(tool[0]):
        return None
    if source.suffix in INTERPRETERS:
        return [*tool, source]
    built = subprocess.run([*tool, source, "-o", work / source.stem], cwd=work, check=False)
    return None if built.returncode else [work / source.stem]


def warm_free_memory(mib):
    """A virtual machine's host takes idle memory back, and the next run would pay for it by chance."""
    with mmap.mmap(-1, int(mib) << 20, flags=mmap.MAP_PRIVATE) as area:
        area.madvise(mmap.MADV_HUGEPAGE)
        area[:: mmap.PAGESIZE] = bytes(len(area) // mmap.PAGESIZE)


def warm_for(first):
    """In a process of its own, since a child inherits its parent's peak of memory."""
    subprocess.run([sys.executable, __file__, "--warm", str(2 * min(first["peak_rss_mib"], 500) + 200)], check=True)


def run(words):
    """The seconds of the work and of the whole run, the peak in MiB, and the result; or None."""
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        printed = child.stdout.read().split()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
    if status or not printed:
        return None
    return {"work": float(printed[0]), "whole": time.perf_counter() - start, "peak_rss_mib": usage.ru_maxrss / 1024,
            "faults": usage.ru_minflt, "result": printed[1:]}


def runnable(work, folders=("programs",)):
    """Each program that was asked for and can run here, with its command and a first run."""
    for source in (path for folder in folders for path in sorted(Path(__file__).parent.glob(f"{folder}/*.*"))):
        if sys.argv[2:] and source.stem not in sys.argv[2:]:
            continue
        command = command_for(source, work)
        first = command and run(command)
        if first:
            yield source, command, first
        else:
            print(f"| {source.name} | skipped: what it needs is not installed |")


def summarise(samples, key, baseline, work):
    """Medians and paired speedups, from gemmfault's own statistics."""
    names = [baseline] + [name for name in samples if name != baseline]
    cases = [{"axes": {"candidate": name}, **({"baseline_id": 1} if i else {})} for i, name in enumerate(names)]
    lines = [{"format_version": 1, "experiment": "program", "machine": {}, "plan": {"settings": {}, "cases": cases}}]
    for i, name in enumerate(names):
        lines += [{"id": i + 1, "round": turn, "status": "ok", "sample": {**sample, "seconds": sample[key]}}
                  for turn, sample in enumerate(samples[name])]
    (work / "samples").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return dict(zip(names, gemmfault("report", work / "samples"), strict=True))


def interval(row):
    ends = f" ({row['speedup_low']:.2f}..{row['speedup_high']:.2f})" if row["speedup_low"] else ""
    return f"{row['speedup']:.2f}{ends}"


def measure(command, first, prefixes, rounds):
    samples = {name: [] for name in prefixes}
    for _ in range(rounds):
        for name in random.sample(list(samples), len(samples)):
            warm_for(first)
            sample = run([*prefixes[name], *command])
            if sample and sample["result"] == first["result"]:
                samples[name].append(sample)
            else:
                del samples[name]
    return samples


def mean_line(title, speedups):
    """A failure counts as 1."""
    means = {name: math.prod(each.get(name, 1) for each in speedups) ** (1 / len(speedups)) for name in CANDIDATES}
    print(f"| {title} {len(speedups)} | |", " | ".join(f"{mean:.2f}" for mean in means.values()), "|")


def main(work):
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    rows = gemmfault("tune", "--yes", "--trials", "1", "--margin", "1000", "--candidates", ",".join(CANDIDATES), "--", "true")
    prefixes = {row["candidate"]: row["command"] for row in rows if row["status"] == "ok"}
    speedups, refaulting = [], []
    print("Speedup of the work, peak MiB, and thousands of faults, which show whether a setting took effect.")
    print(f"| program | plain | {' | '.join(CANDIDATES)} | fix over the best peer | whole run under fix |")
    for source, command, first in runnable(work):
        samples = measure(command, first, prefixes, rounds)
        if "plain" not in samples or "fix" not in samples:
            print(f"| {source.name} | FAILED |")
            continue
        of = summarise(samples, "work", "plain", work)
        speedups.append({name: row["speedup"] for name, row in of.items() if name != "plain"})
        if max(speedups[-1].values()) >= REFAULTS_FROM:
            refaulting.append(speedups[-1])
        best = max((name for name in speedups[-1] if not name.startswith("fix")), key=speedups[-1].get, default="plain")
        counts = {name: f"{row['peak_rss_mib']:.0f}, {row['faults'] / 1000:.0f}" for name, row in of.items()}
        cells = [f"{of[name]['speedup']:.2f}, {counts[name]}" if name in of else "fails" for name in CANDIDATES]
        print(f"| {source.name} | {of['plain']['seconds']:.3g} s, {counts['plain']} | {' | '.join(cells)} |",
              f"{interval(summarise(samples, 'work', best, work)['fix'])} |",
              f"{interval(summarise(samples, 'whole', 'plain', work)['fix'])} |", flush=True)
    if refaulting:
        mean_line("geometric mean of those that anything speeds up by a tenth:", refaulting)
    if speedups:
        mean_line("geometric mean of all:", speedups)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--warm"]:
        warm_free_memory(float(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
