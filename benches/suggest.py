#!/usr/bin/env python3
"""Runs `suggest --apply`, then plain `cargo test`, then a fresh run, and gives the share of survivors
that the added tests kill, by cause. It takes published crates by name, and any checkout by its path."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import mean

from common import (
    DETECTED,
    LIBRARIES,
    MISSED,
    environment,
    fetch,
    heading,
    keep_report,
    measure,
    options,
    report_in,
    row,
    tool,
)

CAUSES = ["missing_assertion", "missing_input", "branch_unreached", "function_unreached", "unmeasured"]


def succeeds(command: list[str], folder: Path) -> bool:
    return subprocess.run(command, cwd=folder, env=environment({}), capture_output=True).returncode == 0


def failures(folder: Path, chosen: list[str], names: list[str], runs: int) -> int:
    """Of `cargo test` with all tests, then with the new ones again and again, and last in another folder."""
    again = ["cargo", "test", "--tests", *chosen, "--", *names]
    results = [succeeds(["cargo", "test", *chosen], folder)] + [succeeds(again, folder) for _ in range(runs - 1)]
    elsewhere = folder.with_name("another folder")
    folder.rename(elsewhere)
    results.append(succeeds(again, elsewhere))
    elsewhere.rename(folder)
    return results.count(False)


def lints(folder: Path, chosen: list[str]) -> int:
    """What rustfmt and clippy have to say, together."""
    layout = subprocess.run(["cargo", "fmt", "--all", "--check"], cwd=folder, capture_output=True, text=True)
    clippy = ["cargo", "clippy", "--tests", *chosen, "--message-format=short", "--", "--cap-lints=warn"]
    said = subprocess.run(clippy, cwd=folder, env=environment({}), capture_output=True, text=True).stderr
    return layout.stdout.count("Diff in ") + len({line for line in said.splitlines() if ": warning: " in line})


def main() -> int:
    parser = options(__doc__, LIBRARIES, "NAME@VERSION|PATH")
    parser.add_argument("--package", help="only this member of a workspace, with its own tests")
    parser.add_argument("--runs", type=int, default=20, help="how often the new tests have to pass")
    parser.add_argument("--lints", action="store_true", help="count what rustfmt and clippy say of the new tests")
    given = parser.parse_args()
    mutate, chosen = tool(given), [f"--package={given.package}"] if given.package else []
    run = mutate + chosen + ([f"--test-package={given.package}"] if given.package else [])
    shares, faults = [], 0
    heading(
        "Project", "Survivors", "Tests", "Killed", "Proved", "Time", *CAUSES, "Failed runs", "Not as claimed", "Lints"
    )
    for crate in given.crates:
        folder = fetch(crate, given.work)
        measure(run, folder)
        keep_report(folder, given.work, folder.name)
        before = {mutant["id"]: mutant for mutant in report_in(folder)["mutants"] if mutant["status"] in MISSED}
        old_lints = lints(folder, chosen) if given.lints else 0
        search = measure([*mutate, "suggest"], folder)
        answer = subprocess.check_output([*mutate, "suggest", "--apply", "--format=json"], cwd=folder)
        (given.work / f"{folder.name}-suggestions.json").write_bytes(answer)
        found = json.loads(answer)
        failed = failures(folder, chosen, [test["name"] for test in found["suggestions"]], given.runs)
        new_lints = lints(folder, chosen) - old_lints if given.lints else ""
        measure([*run, "--fresh", *(f"--id={name}" for name in before)], folder)
        killed = {mutant["id"] for mutant in report_in(folder)["mutants"] if mutant["status"] in DETECTED}
        unfounded = {kill["id"] for test in found["suggestions"] for kill in test["kills"]} - killed
        of_all, of_killed = (Counter(before[name].get("cause") for name in names) for names in (before, killed))
        shares.append(len(killed) / max(len(before), 1))
        faults += failed + len(unfounded) + len(killed & set(found["equivalent"]))
        counts = [len(before), len(found["suggestions"]), f"{shares[-1]:.0%}", len(found["equivalent"])]
        causes = [f"{of_killed[cause]}/{of_all[cause]}" for cause in CAUSES]
        row(folder.name, *counts, f"{search.seconds:.0f} s", *causes, failed, len(unfounded), new_lints)
        shutil.rmtree(folder / "target")
    print(f"\nThe mean share is {mean(shares):.0%}.")
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
