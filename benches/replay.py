#!/usr/bin/env python3
"""Replays commits of this repository through `check --since`, and prints what each failure blames."""

import shutil
import subprocess
import sys

sys.dont_write_bytecode = True
from common import CHECKOUT, heading, measure, options, report_in, row, tool


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--last", default="HEAD", help="the newest commit")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--package", action="append", help="[default: cargo-mutate-report]")
    given = parser.parse_args()
    mutate, clone = tool(given), given.work / "replay"
    shutil.rmtree(clone, ignore_errors=True)
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    git = lambda *words: subprocess.run(["git", *words], cwd=clone, check=True, capture_output=True, text=True).stdout
    packages = given.package or ["cargo-mutate-report"]
    chosen = [f"{option}={name}" for name in packages for option in ("--package", "--test-package")]

    heading("Commit", "Mutants", "New", "Fixed", "Loosened", "Exit code", "Time")
    for line in git("log", "--reverse", f"-{given.count}", "--format=%h %s", given.last).splitlines():
        git("checkout", "--quiet", line.split()[0])
        run = measure([*mutate, "check", "--since=HEAD~", "--profile=dev", *chosen], clone)
        if run.code not in (0, 2):
            row(line, "", "", "", "", run.code, "")
            print(run.output[-1500:], file=sys.stderr)
            continue
        report = report_in(clone)
        gate = report["gate"]
        row(line, len(report["mutants"]), *(len(gate[key]) for key in ("new", "fixed", "loosened")),
            run.code, f"{run.seconds:.0f} s")
        for mutant in (mutant for mutant in report["mutants"] if mutant["id"] in gate["new"]):
            lost = gate["caught_before"].get(mutant["id"], "")
            print(f"  {mutant['file']}:{mutant['line']}: {mutant['description']} {lost}", file=sys.stderr)
        for sentence in gate["loosened"][:3] + report["notes"][:3]:
            print(f"  {sentence}", file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
