#!/usr/bin/env python3
"""Times a large published crate from cold, as one run and as shards, and compares their verdicts."""

import sys

sys.dont_write_bytecode = True
from common import (DETECTED, disk_bytes, fetch, heading, make_cold, measure, options, report_in, row,
                    scored, tool)


def main() -> None:
    parser = options(__doc__, ["pulldown-cmark@0.13.0"])
    parser.add_argument("--shards", type=int, default=4)
    given = parser.parse_args()
    mutate = tool(given)
    for crate in given.crates:
        folder = fetch(crate, given.work)

        def show(title: str, command: list[str]) -> set[str]:
            """Returns the ids of the mutants that the command detected."""
            make_cold(folder)
            run = measure(command, folder)
            if run.code != 0:
                sys.exit(run.output[-2000:])
            report = report_in(folder) if command[0] == mutate[0] else {"mutants": [], "run": {"phases": []}}
            phases = ", ".join(f"{phase['name']} {phase['seconds']:.0f}" for phase in report["run"]["phases"])
            row(title, scored(report) or "", f"{run.seconds:.0f} s", phases, f"{run.peak_bytes >> 20} MiB",
                f"{disk_bytes(folder / 'target') >> 20} MiB")
            return {mutant["id"] for mutant in report["mutants"] if mutant["status"] in DETECTED}

        heading(crate.replace("@", " "), "Scored", "Time", "Phases, in seconds", "Peak memory", "Disk")
        show("`cargo test`", ["cargo", "test"])
        whole = show("`cargo mutate`", mutate)
        shards = [f"{at}/{given.shards}" for at in range(given.shards)]
        in_shards = set().union(*(show(f"`--shard {shard}`", [*mutate, f"--shard={shard}"]) for shard in shards))
        print(f"\nDetected: {len(whole)}. In only one of the whole run and the shards: {sorted(whole ^ in_shards)}")


if __name__ == "__main__":
    main()
