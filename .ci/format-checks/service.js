// What the players of GitHub's and GitLab's jobs share.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { binary, environment, git, read, scratch, write } from "./support.js";

/** A shell command that installs the binary under test where `cargo install` would, as a new file. */
export const INSTALL = 'bin=${CARGO_INSTALL_ROOT:-$CARGO_HOME}/bin; mkdir -p "$bin"; cp "$CARGO_MUTATE" "$bin/cargo-mutate"';

/** A hosting service's records, in a file that the stand-ins read and write. */
export class Service {
  #directory = scratch();
  log = "";

  constructor(repository, records = {}) {
    this.repository = repository;
    this.state = { calls: [], comments: [], issues: [], runs: [], artifacts: scratch(), ...records };
  }

  get state() {
    return JSON.parse(read(this.#directory, "state.json"));
  }

  set state(state) {
    write(this.#directory, { "state.json": JSON.stringify(state) });
  }

  /** An empty directory, at the same path for every job, as on a hosted runner. */
  fresh(name) {
    const directory = path.join(this.#directory, "runner", name);
    fs.rmSync(directory, { recursive: true, force: true });
    fs.mkdirSync(directory, { recursive: true });
    return directory;
  }

  /** A fresh clone of main or, as for a pull request, of its detached merge with `branch`. */
  clone(target, { branch, shallow }) {
    git(".", "clone", "--quiet", "--branch=main", ...(shallow ? ["--depth=1"] : []), `file://${this.repository}`, target);
    if (!branch) return;
    git(target, "checkout", "--quiet", "--detach");
    git(target, "merge", "--quiet", "--no-ff", "--no-edit", `origin/${branch}`);
  }

  /** Runs a job's script, with the stand-ins on the PATH, and says whether it passed. */
  shell(script, cwd, env, paths = []) {
    const PATH = [...paths, path.join(import.meta.dirname, "stand-ins"), environment.PATH].join(":");
    const SERVICE_STATE = path.join(this.#directory, "state.json");
    const { error, status, stdout, stderr } = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", script], {
      cwd, encoding: "utf8", env: { ...environment, ...env, PATH, SERVICE_STATE, CARGO_MUTATE: binary },
    });
    if (error) throw error;
    this.log += stdout + stderr;
    return status === 0;
  }
}
