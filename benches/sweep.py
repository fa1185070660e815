#!/usr/bin/env python3
"""Runs cargo-mutate on published crates of many kinds, and has plain rebuilds check a sample."""

import re
import sys

sys.dont_write_bytecode = True
from common import fetch, heading, measure, options, report_in, row, scored, tool

KINDS = {
    "fnv@1.0.7": "edition 2015",
    "heck@0.5.0": "no_std, tests made by macros",
    "adler2@2.0.1": "no_std, arithmetic",
    "itoa@1.0.15": "no_std, unsafe, macro-heavy",
    "smallvec@1.15.1": "unsafe-heavy",
    "take_mut@0.2.2": "unsafe, aborts",
    "scopeguard@1.2.0": "macros, unwinding",
    "either@1.15.0": "macro-heavy",
    "pollster@0.4.0": "async executor",
    "rustc-hash@2.1.5": "constants",
    "hex-literal@0.3.4": "proc-macro",
    "pico-args@0.5.0": "command lines",
    "lexopt@0.3.2": "command lines",
    "rustfilt@0.2.2": "a program, edition 2024",
    "version_check@0.9.5": "child processes",
    "hashlink@0.12.3": "edition 2024, unsafe-heavy",
}


def main() -> int:
    parser = options(__doc__, list(KINDS))
    parser.add_argument("--sample", type=int, default=40, help="mutants to verify; 0 for none")
    parser.add_argument("--limit", type=float, default=900, help="seconds for each step")
    given = parser.parse_args()
    mutate, failures = tool(given), []
    heading("Crate", "Kind", "Scored", "Rebuilt", "Score", "Time", "Verified", "Disagree")
    for crate in given.crates:
        folder = fetch(crate, given.work)
        run = measure(mutate, folder, given.limit)
        if run.code != 0:
            row(crate, KINDS.get(crate, ""), f"exit {run.code}", "", "", f"{run.seconds:.0f} s", "", "")
            failures.append((crate, run.output))
            continue
        report, counts = report_in(folder), ("", "")
        if given.sample:
            check = measure([*mutate, "verify", "--sample", str(given.sample)], folder, given.limit)
            found = re.search(r"Rebuilt (\d+) mutants?: \d+ agree, (\d+) disagree", check.output)
            counts = found.groups() if found else (f"exit {check.code}", "")
            if check.code != 0:
                failures.append((crate, check.output))
        rebuilt = sum(mutant["engine"] == "rebuild" for mutant in report["mutants"])
        row(crate, KINDS.get(crate, ""), scored(report), rebuilt,
            f"{report['summary']['score']:.0f}%", f"{run.seconds:.0f} s", *counts)
    for crate, output in failures:
        print(f"\n{crate}:\n{output[-2500:]}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
