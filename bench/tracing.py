"""Holds what trace says of each program in bench/programs and bench/jobs against what fix then saves.

Usage: tracing.py [ROUNDS [PROGRAM...]], with gemmfault on the PATH. See programs.py for the rest.
"""
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from programs import run, runnable, summarise, warm_for

# From reading each program; the others refault. Some are so near the margin that any of three is right.
MARGINAL = {"not-faults", "refaults", "first-touch"}
VERDICTS = {"aligned": {"fragmentation"}, "churn": {"first-touch", "not-faults"}, "sparse": {"not-faults"}, "distances": {"not-faults"},
            "spectra": {"first-touch"}, "attention": MARGINAL, "columns": MARGINAL, "kalman": MARGINAL, "ledger": MARGINAL, "mixture": MARGINAL}


def measure(command, first, rounds, work):
    report = work / "trace.json"
    prefixes = {"plain": [], "fix": ["gemmfault", "fix", "--"],
                "trace": ["gemmfault", "trace", "--format", "json", "--output", report, "--"]}
    samples = {name: [] for name in prefixes}
    summaries = []
    for _ in range(rounds):
        for name in random.sample(list(prefixes), len(prefixes)):
            warm_for(first)
            sample = run([*prefixes[name], *command])
            if name == "trace":
                summaries.append(json.loads(report.read_text())["summary"])
            samples[name].append(sample)
    return samples, summaries


def main(work):
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    print("Savings are shares of the whole run. The last column is the time that the trace command adds to it.")
    print("| program | s | verdict | explained | saving, said | measured | added by trace |")
    programs = wrong = within = near = cheap = 0
    for source, command, first in runnable(work, ("programs", "jobs")):
        samples, summaries = measure(command, first, rounds, work)
        whole = summarise(samples, "whole", "plain", work)
        verdicts = {summary["verdict"] for summary in summaries}
        low, middle, high = (statistics.median(summary[key] / summary["run_seconds"] for summary in summaries)
                             for key in ("saving_low_seconds", "saving_seconds", "saving_high_seconds"))
        saved, added = 1 - 1 / whole["fix"]["speedup"], 1 / whole["trace"]["speedup"] - 1
        programs += 1
        wrong += not verdicts <= VERDICTS.get(source.stem, {"refaults"})
        within += low <= saved <= high
        near += low <= saved <= high or abs(saved - middle) <= 0.1
        cheap += added <= 0.05
        print(f"| {source.name} | {whole['plain']['seconds']:.2f} | {' or '.join(sorted(verdicts))} |",
              f"{statistics.median(summary['explained_share'] for summary in summaries):.0%} |",
              f"{middle:.0%} ({low:.0%} to {high:.0%}) | {saved:.0%} | {added:.0%} |", flush=True)
    print(f"Of {programs}: {wrong} with a wrong verdict (0); {within} saved within the range, and {near} so or within",
          f"10 points of the estimate (nine in ten); {cheap} traced for 5% or less (nine in ten).")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
