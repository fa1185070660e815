#!/usr/bin/env python3
"""Judges each crate five times, at several widths and beside a busy process, and compares."""

import subprocess
import sys

sys.dont_write_bytecode = True
from common import LIBRARIES, fetch, heading, measure, options, report_in, row, tool

# The number of jobs, and of processes that hog a processor meanwhile.
SETTINGS = [(2, 0), (1, 0), (8, 0), (2, 1), (8, 1)]


def main() -> int:
    given = options(__doc__, LIBRARIES).parse_args()
    mutate, has_differed = tool(given), False
    heading("Crate", "Mutants", "Runs", "Differ in status", "Differ in killer")
    for crate in given.crates:
        folder, runs = fetch(crate, given.work), []
        for jobs, hog_count in SETTINGS:
            hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(hog_count)]
            try:
                run = measure([*mutate, "--fresh", f"-j{jobs}"], folder)
            finally:
                for hog in hogs:
                    hog.kill()
                    hog.wait()
            if run.code != 0:
                sys.exit(run.output)
            runs.append(report_in(folder)["mutants"])
        differing = lambda key: [same for same in zip(*runs) if len({m[key] for m in same}) > 1]
        row(crate, len(runs[0]), len(runs), len(differing("status")), len(differing("killed_by")))
        for same in differing("status"):
            has_differed = True
            print(same[0]["id"], same[0]["description"], [m["status"] for m in same], file=sys.stderr)
    return int(has_differed)


if __name__ == "__main__":
    sys.exit(main())
