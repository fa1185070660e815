#!/usr/bin/env python3
"""Gives the share of survivors that are proved equivalent, and what that adds to a run. Then it hides
the tests, so that a proof is tried for each killed mutant too, and fails if one is found."""

import json
import sys

from common import DETECTED, LIBRARIES, MISSED, fetch, heading, measure, options, report_in, row, tool
from report_types import Report


def ids(report: Report, statuses: set[str]) -> set[str]:
    return {mutant["id"] for mutant in report["mutants"] if mutant["status"] in statuses}


def proved(report: Report) -> set[str]:
    return {mutant["id"] for mutant in report["mutants"] if mutant.get("cause") == "equivalent"}


def seconds(report: Report, is_proof: bool) -> float:
    return sum(phase["seconds"] for phase in report["run"]["phases"] if (phase["name"] == "prove") == is_proof)


def main() -> int:
    parser = options(__doc__, LIBRARIES, "NAME@VERSION|PATH")
    parser.add_argument("--kept", action="store_true", help="take the verdicts that another script has kept")
    given = parser.parse_args()
    mutate, wrong = [*tool(given), "--workspace"], 0
    heading("Project", "Survivors", "Proved", "Proofs", "Added to the run", "Killed mutants", "Of those, proved")
    for crate in given.crates:
        folder = fetch(crate, given.work)
        if not given.kept:
            measure(mutate, folder)
        kept = given.work / "reports" / folder.name / "report.json"
        whole: Report = json.loads(kept.read_text()) if given.kept else report_in(folder)
        survivors, killed = ids(whole, MISSED), ids(whole, DETECTED)
        one_test = next(test["name"].split(": ")[1] for test in whole["tests"] if "(line" not in test["name"])
        hidden = ["--prove", "--no-doctests", "--", "--exact", one_test]
        measure([*mutate, *(f"--id={name}" for name in survivors), *hidden], folder)
        of_survivors = report_in(folder)
        measure([*mutate, *hidden], folder)
        of_all, took = report_in(folder), seconds(of_survivors, True)
        false, added = killed & proved(of_all), f"{took / seconds(whole, False):.0%}"
        tried = killed - ids(of_all, DETECTED)
        row(folder.name, len(survivors), len(proved(of_survivors)), f"{took:.1f} s", added, len(tried), len(false))
        for mutant in (mutant for mutant in whole["mutants"] if mutant["id"] in false):
            print(f"{mutant['file']}:{mutant['line']}: {mutant['description']} is proved, and {mutant['status']}")
        wrong += len(false)
    return min(wrong, 1)


if __name__ == "__main__":
    sys.exit(main())
