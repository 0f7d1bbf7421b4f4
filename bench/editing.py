"""Follows each piece of trace's advice on a program of bench/edits, and measures the gain.

Usage: editing.py [ROUNDS [CASE...]], with gemmfault on the PATH. See programs.py for the rest.
"""
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import command_for, run, summarise


def advised_site(command, work):
    report = work / "trace.json"
    run(["gemmfault", "trace", "--output", report, "--", *command])
    return next(site for site in json.loads(report.read_text())["sites"] if not site["startup"])


def main(work):
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    print("| case | the top site's call | its advice begins | speedup of the edit |")
    for source in sorted(Path(__file__).parent.glob("edits/*.*")):
        program = command_for(source, work)
        for case in subprocess.check_output(program, text=True).split() if program else ():
            commands = {"plain": [*program, case], "edited": [*program, case, "edited"]}
            if (sys.argv[2:] and case not in sys.argv[2:]) or not run(commands["plain"]):
                continue
            site = advised_site(commands["plain"], work)
            samples = {name: [] for name in commands}
            for _ in range(rounds):
                for name in random.sample(list(commands), len(commands)):
                    samples[name].append(run(commands[name]))
            is_same = samples["plain"][0]["result"] == samples["edited"][0]["result"]
            speedup = summarise(samples, "work", "plain", work)["edited"]["speedup"]
            print(f"| {source.name} {case} | {site['call']} ({site['package']}) |",
                  " ".join((site["advice"] or "NONE").split()[:5]), "|",
                  f"{speedup:.2f} |" if is_same else "ANOTHER RESULT |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
