"""Runs the programs of bench/programs under fix and under each peer, in shuffled rounds.

Usage: programs.py [ROUNDS [PROGRAM...]], with gemmfault on the PATH. BENCH_PYTHON names a Python
with NumPy 2, pandas, scikit-learn and PyTorch, and BENCH_CANDIDATES some of tune's candidates.
Each program prints the seconds of its own work and then a result, which must be the plain run's.
"""
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CANDIDATES = os.environ.get(
    "BENCH_CANDIDATES", "fix,glibc-keep-huge,jemalloc-keep-huge,mimalloc-keep-huge,tcmalloc-keep"
).split(",")
INTERPRETERS = {
    ".py": [os.environ.get("BENCH_PYTHON", "python3")],
    ".m": ["octave", "-q"],
    ".R": ["Rscript"],
    ".jl": ["julia"],
}
COMPILERS = {".f90": ["gfortran", "-O2"], ".cpp": ["g++", "-O2", "-march=native", "-I/usr/include/eigen3"]}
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


def runnable(work):
    """Each program that was asked for and can run here, with its command and a first run."""
    for source in sorted(Path(__file__).parent.glob("programs/*.*")):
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
    return dict(zip(names, gemmfault("report", work / "samples")))


def interval(row):
    ends = f" ({row['speedup_low']:.2f}..{row['speedup_high']:.2f})" if row["speedup_low"] else ""
    return f"{row['speedup']:.2f}{ends}"


def measure(command, expected, prefixes, rounds):
    samples = {name: [] for name in prefixes}
    for _ in range(rounds):
        for name in random.sample(list(samples), len(samples)):
            sample = run([*prefixes[name], *command])
            if sample and sample["result"] == expected:
                samples[name].append(sample)
            else:
                del samples[name]
    return samples


def main(work):
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    rows = gemmfault("tune", "--yes", "--trials", "1", "--margin", "1000", "--candidates", ",".join(CANDIDATES), "--", "true")
    prefixes = {row["candidate"]: row["command"] for row in rows if row["status"] == "ok"}
    names = [name for name in prefixes if name != "plain"]
    gains = {name: [] for name in names}
    print("Speedup of the work, and peak MiB. Then fix's speedup over the best peer, and that of its whole run.")
    print(f"| program | plain: s, MiB, faults | {' | '.join(names)} | fix: faults | over best peer | whole run |")
    for source, command, first in runnable(work):
        samples = measure(command, first["result"], prefixes, rounds)
        if "plain" not in samples or "fix" not in samples:
            print(f"| {source.name} | FAILED |")
            continue
        of = summarise(samples, "work", "plain", work)
        peers = [name for name in names if name in of and name != "fix"]
        best = max(peers, key=lambda name, of=of: of[name]["speedup"], default="plain")
        cells = [f"{of[name]['speedup']:.2f}, {of[name]['peak_rss_mib']:.0f}" if name in of else "fails" for name in names]
        print(f"| {source.name} | {of['plain']['seconds']:.3g}, {of['plain']['peak_rss_mib']:.0f}, {of['plain']['faults']:.0f} |",
              f"{' | '.join(cells)} | {of['fix']['faults']:.0f} | {interval(summarise(samples, 'work', best, work)['fix'])} |",
              f"{interval(summarise(samples, 'whole', 'plain', work)['fix'])} |", flush=True)
        if max(of[name]["speedup"] for name in peers + ["fix"]) >= REFAULTS_FROM:
            for name in names:
                gains[name].append(of[name]["speedup"] if name in of else 1)
    print(f"Geometric means over the {len(gains['fix'])} that refault, with a failure as 1:",
          ", ".join(f"{name} {math.prod(each) ** (1 / max(1, len(each))):.2f}" for name, each in gains.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
