// The binary under test, scratch directories, and a small project to run it on.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const binary = process.env.CARGO_MUTATE;
export const checkout = path.resolve(import.meta.dirname, "../..");

const scratchRoot = fs.mkdtempSync(path.join(os.tmpdir(), "format-checks-"));
process.on("exit", () => fs.rmSync(scratchRoot, { recursive: true, force: true }));
export const scratch = () => fs.mkdtempSync(path.join(scratchRoot, "dir-"));

/** The environment, less what the CI service that runs these checks has put in it. */
export const environment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(GITHUB_|GH_|CI_|CARGO_TARGET_DIR)/.test(name)),
);

export const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: environment, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
export const mutate = (cwd, ...args) => run(cwd, binary, "mutate", ...args);
export const git = (cwd, ...args) =>
  run(cwd, "git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args).trim();

export const read = (...parts) => fs.readFileSync(path.join(...parts), "utf8");

/** Writes `files`, a map from path to text, below `root`. */
export function write(root, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return root;
}

export function commit(repository, files) {
  git(write(repository, files), "add", "--all");
  git(repository, "commit", "--quiet", "--allow-empty", "--message", "Change");
}

export function render(report, format) {
  const directory = write(scratch(), { "report.json": JSON.stringify(report) });
  return mutate(directory, "report", "--format", format, "report.json");
}

/** Library sources and their tests. Nothing tests `is_free` at its boundary. */
export const FEE = "pub fn is_free(total: u32, limit: u32) -> bool {\n    total > limit\n}\n";
export const FEE_TEST = `#[test]
fn far_from_the_limit() {
    assert!(shop::is_free(200, 100) && !shop::is_free(1, 100));
}
`;
export const IS_EVEN = "pub fn is_even(n: u32) -> bool {\n    n.is_multiple_of(2)\n}\n";
export const IS_EVEN_TEST = `#[test]
fn parity() {
    assert!(shop::is_even(2) && !shop::is_even(3));
}
`;

/** A repository with a package in `directory`, committed on main. */
export function project(directory = ".") {
  const repository = scratch();
  git(repository, "init", "--quiet", "--initial-branch=main");
  const workspace = write(path.join(repository, directory), {
    "Cargo.toml": '[package]\nname = "shop"\nedition = "2024"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": FEE,
    "tests/fee.rs": FEE_TEST,
  });
  run(workspace, "cargo", "generate-lockfile", "--offline");
  commit(repository, { ".gitignore": "target\n" });
  return { repository, workspace };
}
