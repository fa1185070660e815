#!/usr/bin/env python3
"""Runs cargo-mutate on published crates of many kinds, and checks verdicts of every status by making
the edit and asking plain `cargo test`. That runs inside bubblewrap, and not in the tool's sandbox."""

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
from common import DETECTED, Measured, fetch, heading, measure, options, report_in, row, tool

KINDS = {
    "b3sum@1.5.0": "Program: hashes files",
    "choose@1.3.4": "Program: cuts fields",
    "diskus@0.7.0": "Program: walks folders in threads",
    "eva@0.3.1": "Program: a calculator",
    "hexyl@0.14.0": "Program: a hex viewer",
    "htmlq@0.4.0": "Program: queries HTML",
    "jsonxf@1.1.1": "Program: formats JSON",
    "lscolors@0.16.0": "Program and library: files",
    "minifier@0.2.3": "Program and library: parsers",
    "names@0.14.0": "Program with a build script",
    "pastel@0.9.0": "Program with a build script",
    "petname@1.1.3": "Program with random output",
    "rnr@0.4.2": "Program: renames files",
    "toml-cli@0.2.3": "Program that tests find by a fixed path",
    "tuc@1.2.0": "Program: cuts lines",
    "vivid@0.9.0": "Program with embedded files",
    "arrayvec@0.7.6": "Unsafe, constants",
    "async-channel@2.3.1": "Async",
    "filetime@0.2.25": "Code for other systems",
    "os_pipe@1.2.1": "Tests that run cargo",
    "shell-words@1.1.0": "Parser",
    "slab@0.4.9": "Build script",
    "tempfile@3.14.0": "Files",
    "threadpool@1.8.1": "Threads, tests that sleep",
    "wait-timeout@0.2.0": "Programs that its tests start",
}
PLAINLY = {"killed": "fails", "timeout": "fails", "survived": "passes", "unreached": "passes",
           "unviable": "does not build", "not_compiled": "passes"}


class Plain:
    """`cargo test` with lints capped, which can write only to the crate's own folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # The dependencies are the same, so they need not be built twice.
        for ours in folder.glob("target/mutate/target/package/head-switch/*/target"):
            subprocess.run(["cp", "-a", ours / "debug", folder / "target"], check=True)
        wrapper = folder.parent / "cap-lints"
        wrapper.write_text('#!/bin/sh\nexec "$@" --cap-lints=allow\n')
        wrapper.chmod(0o755)
        self.variables = {"RUSTC_WORKSPACE_WRAPPER": str(wrapper), "CARGO_PROFILE_DEV_DEBUG": "false"}
        self.command = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid",
                        "--die-with-parent", "--tmpfs", "/tmp", "--bind", folder.parent, folder.parent,
                        "prlimit", f"--data={4 << 30}", "cargo", "test", "--offline"]

    def run(self, limit: float, *arguments: str) -> Measured:
        return measure([*self.command, *arguments], self.folder, limit, **self.variables)

    def outcome(self, mutant: dict, limit: float) -> str:
        path = self.folder / mutant["file"]
        source = path.read_bytes()
        path.write_bytes(source[:mutant["start"]] + mutant["replacement"].encode() + source[mutant["end"]:])
        try:
            if self.run(600, "--no-run").code != 0:
                return "does not build"
            return "passes" if self.run(limit).code == 0 else "fails"
        finally:
            path.write_bytes(source)


def sample(mutants: list[dict], size: int) -> list[dict]:
    """The first of each status by id, which is a hash. A hang costs a whole clock, so one will do."""
    of = lambda status: sorted((m for m in mutants if m["status"] == status), key=lambda m: m["id"])
    return [mutant for status in PLAINLY for mutant in of(status)[:1 if status == "timeout" else size]]


def main() -> int:
    parser = options(__doc__, list(KINDS))
    parser.add_argument("--sample", type=int, default=2, help="mutants of each status to check")
    parser.add_argument("--most", type=int, default=80, help="about how many mutants to judge, as one shard")
    given = parser.parse_args()
    mutate, failures = tool(given), []
    heading("Crate", "Kind", "Judged", "Sandbox", "Checked", "Disagree")
    for crate in given.crates:
        folder, title = fetch(crate, given.work), (crate.replace("@", " "), KINDS.get(crate, ""))
        listed = subprocess.run([*mutate, "list", "--json"], cwd=folder, capture_output=True).stdout
        shards = max(1, math.ceil(len(json.loads(listed or "[]")) / given.most))
        run = measure([*mutate, f"--shard=0/{shards}"], folder, 900)
        plain = Plain(folder)
        plain.run(900, "--no-run")
        usual = plain.run(900)
        if run.code != 0 or usual.code != 0:
            row(*title, f"exit {run.code}", f"plain `cargo test`: exit {usual.code}", "", "")
            failures.append(f"{crate}:\n{(run if run.code else usual).output[-2500:]}")
            continue
        report, wrong = report_in(folder), []
        checked = sample(report["mutants"], given.sample)
        for mutant in checked:
            limit = 3 + 3 * usual.seconds if mutant["status"] in DETECTED else 60 + 10 * usual.seconds
            if (outcome := plain.outcome(mutant, limit)) != PLAINLY[mutant["status"]]:
                wrong.append(f"{crate}: {mutant['id']} is {mutant['status']}, and {outcome}: "
                             f"{mutant['file']}:{mutant['line']}: {mutant['description']} ({mutant['reason']})")
        row(*title, len(report["mutants"]), report["run"]["sandbox"], len(checked), len(wrong))
        print(*wrong, *report["notes"], sep="\n", end="\n" if wrong or report["notes"] else "", file=sys.stderr, flush=True)
        failures += wrong
        if not wrong:
            shutil.rmtree(folder / "target/debug")
    print(*failures, sep="\n\n", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
