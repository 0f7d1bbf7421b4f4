"""Holds what tune chooses for each program in bench/programs against rounds of its own.

Usage: tuning.py [ROUNDS [PROGRAM...]], with gemmfault on the PATH. See programs.py for the rest.
BENCH_EXHAUSTIVE=yes adds an exhaustive tuning, which takes a hundred runs of each.
"""
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import interval, run, runnable, summarise


def tune(command, *options):
    done = subprocess.run(["gemmfault", "tune", "--yes", "--format", "json", *options, "--", *command], capture_output=True, check=True)
    result = json.loads(done.stdout)
    choice = result["best"] or result["likely"] or {"candidate": "plain", "command": []}
    return {**choice, "told": choice["candidate"] + ("?" if result["likely"] else ""), "total": result["runs"]}


def main(work):
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    print("A question mark is a choice that is only likely. Speedups are of the whole run, in further rounds.")
    print("| program | choice, runs | its speedup | with --runs 3 | its speedup | exhaustive, runs | the choice over that |")
    for source, command, first in runnable(work):
        # Each prints a bare time too, so its output alone verifies nothing.
        check = ["--check", shlex.join(["grep", "-qF", "--", first["result"][-1]])]
        usual, short = tune(command, *check), tune(command, *check, "--runs", "3")
        whole = tune(command, *check, "--exhaustive") if os.environ.get("BENCH_EXHAUSTIVE") == "yes" else None
        prefixes = {"plain": [], **{each["candidate"]: each["command"] for each in (usual, short, whole) if each}}
        samples = {name: [] for name in prefixes}
        for _ in range(rounds if len(prefixes) > 1 else 0):
            for name in random.sample(list(prefixes), len(prefixes)):
                samples[name].append(run([*prefixes[name], *command]))

        def over(choice, other, samples=samples):
            return "the same" if choice["candidate"] == other else interval(summarise(samples, "whole", other, work)[choice["candidate"]])

        rest = f"{whole['told']}, {whole['total']} | {over(usual, whole['candidate'])}" if whole else " | "
        print(f"| {source.name} | {usual['told']}, {usual['total']} | {over(usual, 'plain')} | {short['told']} | {over(short, 'plain')} | {rest} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
