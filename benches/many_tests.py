#!/usr/bin/env python3
"""Times the record and the audit of a generated crate, with some tests and with ten times as many."""

import resource
import shutil
import sys
from pathlib import Path

from common import heading, measure, options, report_in, row, tool

FUNCTION = """
pub fn fee_{n}(amount: u32) -> u32 {{
    if amount > {n} {{ amount * 2 + 1 }} else {{ amount + 3 }}
}}
"""
# A test with a real check, one that checks too little, and one that checks nothing.
BODIES = ["assert_eq!(fee_{n}({amount}), {fee});", "assert!(fee_{n}({amount}) < u32::MAX);", "fee_{n}({amount});"]


def generate(root: Path, tests: int, functions: int) -> None:
    """The same mutants for any number of tests, which are all in one program."""
    shutil.rmtree(root, ignore_errors=True)
    (root / "src").mkdir(parents=True)
    (root / "Cargo.toml").write_text('[package]\nname = "fees"\nedition = "2024"\n\n[workspace]\n')
    code = [FUNCTION.format(n=n) for n in range(functions)]
    for at in range(tests):
        amount = functions + at
        body = BODIES[at // functions % len(BODIES)].format(n=at % functions, amount=amount, fee=2 * amount + 1)
        code.append(f"\n#[test]\nfn charges_{at}() {{\n    {body}\n}}\n")
    (root / "src/lib.rs").write_text("".join(code))


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--tests", type=int, nargs="*", default=[300, 3000])
    parser.add_argument("--functions", type=int, default=20)
    given = parser.parse_args()
    mutate, root, phases = tool(given), given.work / "many-tests/fees", ["record", "judge", "audit"]
    heading("Tests", *map(str.capitalize, phases), "Whole", "Processor time")
    for tests in given.tests:
        generate(root, tests, given.functions)
        before = processor_seconds()
        run = measure([*mutate, "audit"], root)
        if run.code != 0:
            sys.exit(run.output[-2000:])
        taken = report_in(root)["run"]["phases"]
        seconds = [sum(phase["seconds"] for phase in taken if phase["name"] == name) for name in phases]
        row(tests, *(f"{time:.2f} s" for time in [*seconds, run.seconds, processor_seconds() - before]))


if __name__ == "__main__":
    main()
