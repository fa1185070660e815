#!/usr/bin/env python3
"""Times `check --since` on a one-line edit, with warm caches and a baseline, beside `cargo test`."""

import subprocess
import sys

sys.dont_write_bytecode = True
from common import fetch, heading, measure, options, report_in, row, tool

CRATE, FILE = "regex-syntax@0.8.12", "src/hir/print.rs"
GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]


def main() -> None:
    given = options(__doc__).parse_args()
    mutate, folder = tool(given), fetch(CRATE, given.work)
    (folder / ".gitignore").write_text("target\n")
    for command in [[*GIT, "init", "--initial-branch=main"], ["cargo", "test"], [*mutate, "baseline"],
                    [*GIT, "add", "--all"], [*GIT, "commit", "--message=Start"]]:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    check = [*mutate, "check", "--since", "main"]

    heading("Change", "Mutants", "`cargo test`", "`check --since`", "Exit code")
    with open(folder / "README.md", "a") as readme:
        readme.write("More.\n")
    run = measure(check, folder)
    row("README.md", 0, "", f"{run.seconds:.2f} s", run.code)
    source = (folder / FILE).read_text()
    old = "    fn write_literal_char(&mut self, c: char) -> fmt::Result {\n"
    assert old in source
    for name in ["first", "second"]:
        (folder / FILE).write_text(source.replace(old, f"{old}        let _{name} = c;\n"))
        plain, run = measure(["cargo", "test"], folder), measure(check, folder)
        row(f"A {name} line in {FILE}", len(report_in(folder)["mutants"]), f"{plain.seconds:.1f} s",
            f"{run.seconds:.1f} s", run.code)


if __name__ == "__main__":
    main()
