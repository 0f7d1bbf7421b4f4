"""Holds what trace says of each program in bench/programs against what fix then saves.

Usage: tracing.py [ROUNDS [PROGRAM...]], with gemmfault on the PATH. See programs.py for the rest.
"""
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import interval, run, runnable, summarise

# From reading each program; the others refault. Three are so near the margin that no answer but
# "unexplained" or "gemm-faults" is wrong.
MARGINAL = {"not-faults", "refaults", "first-touch"}
VERDICTS = {"churn": {"first-touch"}, "sparse": {"not-faults"}, "kalman": MARGINAL, "ledger": MARGINAL, "mixture": MARGINAL}
FAULTING = re.compile(r"exc_page_fault|do_mem_abort|unmap_vmas|unmap_region|vms_clear_ptes|zap_page_range")
HERTZ = 2000


def perf_seconds(command, work):
    """The CPU time in which the kernel faults pages in or takes them back, or None."""
    record = ["perf", "record", "-q", "-e", "cpu-clock:k", "-F", str(HERTZ), "-g", "-o", work / "perf.data", "--"]
    if not shutil.which("perf") or subprocess.run([*record, *command], capture_output=True, check=False).returncode:
        return None
    script = subprocess.run(["perf", "script", "-i", work / "perf.data", "-F", "ip,sym"], capture_output=True, text=True, check=False)
    return sum(1 for stack in script.stdout.split("\n\n") if FAULTING.search(stack)) / HERTZ


def measure(command, rounds, work):
    report = work / "trace.json"
    prefixes = {"plain": [], "fix": ["gemmfault", "fix", "--"],
                "trace": ["gemmfault", "trace", "--format", "json", "--output", report, "--"]}
    samples = {name: [] for name in prefixes}
    summaries = []
    for _ in range(rounds):
        for name in random.sample(list(prefixes), len(prefixes)):
            sample = run([*prefixes[name], *command])
            if name == "trace":
                summaries.append(json.loads(report.read_text())["summary"])
            samples[name].append({**sample, "program": summaries[-1]["run_seconds"] if name == "trace" else sample["whole"]})
    return samples, summaries


def main(work):
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    print("Shares are of the run. The last two columns are speedups over the plain run, so 0.95 is 5% added.")
    print("| program | s | verdicts | right | explained, start-up | cost s, by perf | saving: said, measured | traced program | whole command |")
    for source, command, _ in runnable(work):
        samples, summaries = measure(command, rounds, work)
        whole = summarise(samples, "whole", "plain", work)
        verdicts = [summary["verdict"] for summary in summaries]
        right = sum(verdict in VERDICTS.get(source.stem, {"refaults"}) for verdict in verdicts)

        def median(figure, summaries=summaries):
            return statistics.median(figure(summary) for summary in summaries)

        by_perf = perf_seconds(command, work)
        print(f"| {source.name} | {whole['plain']['seconds']:.2f} | {', '.join(sorted(set(verdicts)))} | {right} of {rounds} |",
              f"{median(lambda s: s['explained_share']):.0%}, {median(lambda s: s['startup_share']):.0%} |",
              f"{median(lambda s: s['cost_seconds']):.2f}, {'refused' if by_perf is None else f'{by_perf:.2f}'} |",
              f"{median(lambda s: s['saving_seconds'] / s['run_seconds']):.0%}, {1 - 1 / whole['fix']['speedup']:.0%} |",
              f"{interval(summarise(samples, 'program', 'plain', work)['trace'])} | {interval(whole['trace'])} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
