#!/usr/bin/env python3
"""Generates a workspace that is one long chain of crates, in two sizes, and times a run on each."""

import shutil
import sys
from pathlib import Path

sys.dont_write_bytecode = True
from common import heading, make_cold, measure, options, report_in, row, tool

# One mutant of each function does not compile, so every crate needs a second round.
FUNCTION = """
pub fn clamp_{n}(values: &[u32], limit: u32) -> (u32, String) {{
    let mut total = {n};
    for value in values {{
        if *value > limit && total % 2 == 0 {{
            total += limit / 2;
        }} else if *value != 0 {{
            total += value * 3 - 1;
        }}
    }}
    let unit = String::from("g");
    (total, total.to_string() + &unit)
}}

#[test]
fn clamps_{n}() {{
    assert_eq!(clamp_{n}(&[0, 9, 4, 2], 4), ({total}, "{total}g".to_owned()));
}}
"""
LINK = """
pub fn depth() -> u32 {{
    {below} + 1
}}

#[test]
fn is_deep() {{
    std::thread::sleep(std::time::Duration::from_millis({sleep}));
    assert_eq!(depth(), {depth});
}}
"""
# Counts the compiler's runs on the workspace's crates.
WRAPPER = '#!/bin/sh\ncase "$*" in *"--crate-name link"*) echo >>"$0.log" ;; esac\nexec "$@"\n'


def generate(root: Path, crates: int, functions: int) -> None:
    shutil.rmtree(root, ignore_errors=True)
    for at in range(crates):
        (root / f"link{at}/src").mkdir(parents=True)
        below = f'link{at - 1} = {{ path = "../link{at - 1}" }}' if at else ""
        (root / f"link{at}/Cargo.toml").write_text(
            f'[package]\nname = "link{at}"\nedition = "2024"\n\n[dependencies]\n{below}\n')
        code = [FUNCTION.format(n=n, total=n + 16 + (26 if n % 2 else 2)) for n in range(functions)]
        code.append(LINK.format(below=f"link{at - 1}::depth()" if at else "0", depth=at + 1,
                                sleep=200 if at % 3 == 2 else 0))
        (root / f"link{at}/src/lib.rs").write_text("".join(code))
    (root / "Cargo.toml").write_text('[workspace]\nmembers = ["link*"]\nresolver = "3"\n')


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--crates", type=int, nargs="+", default=[3, 30])
    parser.add_argument("--functions", type=int, default=56, help="in each crate")
    given = parser.parse_args()
    mutate, root, wrapper = tool(given), given.work / "scale/chain", given.work / "scale/count"
    heading("Crates", "Mutants", "`cargo test`", "`cargo mutate`", "Own memory", "Compilations per crate")
    for crates in given.crates:
        generate(root, crates, given.functions)
        plain = measure(["cargo", "test"], root)
        make_cold(root)
        wrapper.write_text(WRAPPER)
        wrapper.chmod(0o755)
        wrapper.with_suffix(".log").write_text("")
        run = measure(mutate, root, RUSTC_WORKSPACE_WRAPPER=str(wrapper))
        if plain.code != 0 or run.code != 0:
            sys.exit(plain.output[-2000:] + run.output[-2000:])
        compilations = len(wrapper.with_suffix(".log").read_text())
        row(crates, len(report_in(root)["mutants"]), f"{plain.seconds:.1f} s", f"{run.seconds:.1f} s",
            f"{run.own_peak_bytes >> 20} MiB", f"{compilations / crates:.1f}")


if __name__ == "__main__":
    main()
