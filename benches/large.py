#!/usr/bin/env python3
"""Times a large published crate from cold, as one run and as prepared shards, and compares their verdicts."""

import sys
from pathlib import Path

from common import (
    DETECTED,
    Measured,
    disk_bytes,
    fetch,
    heading,
    make_cold,
    measure,
    options,
    phase_times,
    report_in,
    row,
    scored,
    tool,
)


def run_cold(command: list[str], folder: Path) -> Measured:
    make_cold(folder)
    run = measure(command, folder)
    if run.code != 0:
        sys.exit(run.output[-2000:])
    return run


def show(title: str, run: Measured, folder: Path, mutants: object = "", phases: str = "") -> None:
    row(
        title,
        mutants,
        f"{run.seconds:.0f} s",
        phases,
        f"{run.peak_bytes >> 20} MiB",
        f"{disk_bytes(folder / 'target') >> 20} MiB",
    )


def judge(title: str, command: list[str], folder: Path) -> set[str]:
    """Prints the run's row, and returns the ids of the mutants that it detected."""
    run = run_cold(command, folder)
    report = report_in(folder)
    show(title, run, folder, scored(report), phase_times(report["run"]))
    return {mutant["id"] for mutant in report["mutants"] if mutant["status"] in DETECTED}


def main() -> None:
    parser = options(__doc__, ["pulldown-cmark@0.13.0"])
    parser.add_argument("--shards", type=int, default=4)
    given = parser.parse_args()
    mutate = tool(given)
    for crate in given.crates:
        folder = fetch(crate, given.work)
        heading(crate.replace("@", " "), "Scored", "Time", "Phases, in seconds", "Peak memory", "Disk")
        show("`cargo test`", run_cold(["cargo", "test"], folder), folder)
        whole = judge("`cargo mutate`", mutate, folder)
        prepared = str(folder.parent / "prepared")
        show("`prepare`", run_cold([*mutate, "prepare", prepared], folder), folder)
        mutate_prepared = [*mutate, "--prepared", prepared]
        shards = [f"{at}/{given.shards}" for at in range(given.shards)]
        in_shards = set().union(
            *(judge(f"`--shard {shard}`", [*mutate_prepared, f"--shard={shard}"], folder) for shard in shards)
        )
        print(f"\nDetected: {len(whole)}. In only one of the whole run and the shards: {sorted(whole ^ in_shards)}")


if __name__ == "__main__":
    main()
