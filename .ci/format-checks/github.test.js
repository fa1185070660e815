// What `init github` writes, played for several nights and several pushes.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import YAML from "yaml";

import { GitHub } from "./github.js";
import { INSTALL } from "./service.js";
import { FEE, IS_EVEN, IS_EVEN_TEST, checkout, commit, git, mutate, project, read } from "./support.js";

/** Somebody else's item that looks like ours. */
const IMITATION = { id: 1, number: 1, user: { login: "visitor" }, body: "<!-- cargo-mutate mutate -->" };

const BASELINE = ".cargo/mutate-baseline.json";

function setUp(directory) {
  const { repository, workspace } = project(directory);
  mutate(workspace, "init", "github", "--shards", "2", "--install", INSTALL);
  commit(repository, {});
  const github = new GitHub(repository, { comments: [IMITATION], issues: [{ ...IMITATION, body: null }] });
  return { workspace, github };
}

/** The body of our only item. */
function ours(items) {
  assert.equal(items.length, 2);
  return items[1].body;
}

test("a pull request gets one comment, updated by each push", () => {
  const { workspace, github } = setUp("my shop");
  const push = (options) => github.play("mutate.yml", { branch: "feature", ...options });
  git(workspace, "switch", "--quiet", "--create", "feature");

  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  assert.equal(push(), false, github.log);
  assert.match(ours(github.state.comments), /Gate failed.*New survivors.*my shop\/src\/lib.rs:4.*is_even/s, github.log);
  assert.match(github.summary, /Gate failed/);
  assert.match(github.log, /^::error file=my shop\/src\/lib.rs,line=4,/m);
  assert.ok(fs.existsSync(`${github.artifact("mutate-report")}/report.html`));

  commit(workspace, { "tests/parity.rs": IS_EVEN_TEST });
  assert.equal(push(), true, github.log);
  assert.match(ours(github.state.comments), /Gate passed/);
  assert.deepEqual(github.state.comments[0], IMITATION);

  commit(workspace, { "src/lib.rs": `// mutate: skip too hard\n${FEE}${IS_EVEN}` });
  assert.equal(push({ labels: ["bug"] }), false, github.log);
  assert.match(ours(github.state.comments), /### Loosened\n/);

  // The label lets it through, and a fork's token, which cannot comment, fails nothing.
  assert.equal(push({ labels: ["bug", "mutate-allow-loosening"], fork: true }), true, github.log);
  assert.match(github.summary, /Gate passed.*Loosened, and allowed/s);
  assert.match(github.log, /::notice::Could not comment/);

  // The queue knows no labels, and still fails on a survivor.
  assert.equal(push({ event: "merge_group" }), true, github.log);
  commit(workspace, { "tests/parity.rs": "" });
  assert.equal(push({ event: "merge_group" }), false, github.log);
  assert.match(github.summary, /Gate failed.*is_even/s);
  assert.match(ours(github.state.comments), /### Loosened\n/);
});

test("a run in a fresh checkout is warm from the last one's cache, also after a failed gate", () => {
  const { workspace, github } = setUp(".");
  const push = () => {
    assert.equal(github.play("mutate.yml", { branch: "feature" }), false, github.log);
    const { run, gate } = JSON.parse(read(github.artifact("mutate-report"), "report.json"));
    return { phases: run.phases.map(({ name }) => name), blamed: gate.new };
  };
  commit(workspace, { "large.bin": "x".repeat(2 << 20) });
  git(workspace, "switch", "--quiet", "--create", "feature");
  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  const cold = push();
  assert.ok(cold.phases.includes("build"), cold.phases.join());
  assert.deepEqual(push(), { ...cold, phases: ["discover"] });

  commit(workspace, { "large.bin": "y".repeat(3 << 20) });
  assert.ok(push().phases.includes("build"));
  assert.deepEqual(push().phases, ["discover"], "the cache of the first run was restored");
});

test("only our label starts the check again", () => {
  const { workspace, github } = setUp(".");
  git(workspace, "branch", "feature");
  const check = { databaseId: 1, file: "mutate.yml", event: "pull_request", commit: git(workspace, "rev-parse", "feature") };
  const changesBy = (label, status) => {
    github.state = { ...github.state, calls: [], runs: [{ ...check, status }] };
    const conclusion = github.play("mutate-label.yml", { branch: "feature", fork: true, label }) ? "success" : "skipped";
    github.play("mutate-restart.yml", { event: "workflow_run", branch: "feature", conclusion });
    return github.state.calls.filter((call) => /^run (cancel|rerun)/.test(call));
  };
  assert.deepEqual(changesBy("bug", "in_progress"), []);
  assert.deepEqual(changesBy("mutate-allow-loosening", "failure"), ["run rerun 1"]);
  assert.deepEqual(changesBy("mutate-allow-loosening", "in_progress"), ["run cancel 1", "run rerun 1"]);
  assert.equal(github.state.runs[0].status, "in_progress");
  const workflow = (file) => YAML.parse(read(workspace, ".github/workflows", file));
  assert.equal(workflow("mutate.yml").on.pull_request?.types, undefined);
  assert.deepEqual(workflow("mutate-restart.yml").on.workflow_run.workflows, [workflow("mutate-label.yml").name]);
});

test("a job installs the project's toolchain, and reports when its time runs out", () => {
  const { workspace, github } = setUp(".");
  for (const [file, name] of [["mutate.yml", "mutate"], ["mutate-nightly.yml", "prepare"], ["mutate-nightly.yml", "shard"]]) {
    const job = YAML.parse(read(workspace, ".github/workflows", file)).jobs[name];
    assert.ok(Number(job.steps.at(-1).with["max-time"].match(/^(\d+)m$/)[1]) <= job["timeout-minutes"] - 15);
  }
  const [file, pinned] = [".github/workflows/mutate.yml", read(checkout, "rust-toolchain.toml")];
  commit(workspace, { [file]: read(workspace, file).replace("45m", "1ms"), "rust-toolchain.toml": pinned });
  git(workspace, "switch", "--quiet", "--create", "feature");
  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  assert.equal(github.play("mutate.yml", { branch: "feature" }), false, github.log);
  assert.equal(github.state.installed, pinned);
  assert.match(ours(github.state.comments), /exit code 3/, github.log);
});

test("the nights share one issue, and only a green night is a baseline", () => {
  const { workspace, github } = setUp(".");
  const night = (options) => github.play("mutate-nightly.yml", options);
  const issue = () => ours(github.state.issues);

  assert.equal(night({ inputs: { "start-afresh": true } }), true, github.log);
  assert.match(issue(), /1 survivor.*started afresh/s);
  assert.ok(fs.existsSync(`${github.artifact("mutate-prepared")}/build`));
  assert.doesNotMatch(github.log, /is not used|split by id/, "a shard does not start from what was prepared");
  mutate(workspace, "baseline", "--from", github.artifact("mutate-report"));
  const baseline = read(workspace, BASELINE);
  fs.rmSync(`${workspace}/${BASELINE}`);
  assert.ok(fs.existsSync(`${github.artifact("mutate-report")}/report.html`));

  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  assert.equal(night(), false, github.log);
  const ofShards = github.caches.restored.map((key) => key.match(/shard-.*/)?.[0]).filter(Boolean);
  assert.deepEqual(ofShards.slice(-2), ["shard-0-of-2-1-1", "shard-1-of-2-1-1"], "each shard has its own cache");
  assert.match(issue(), /Gate failed.*is_even/s);
  assert.doesNotMatch(issue(), /no previous report/);

  assert.equal(night({ lostShard: 1 }), false);
  assert.match(issue(), /No (full )?answer.*exit code 3/s, github.log);

  assert.equal(night(), false);
  assert.match(issue(), /Gate failed.*is_even/s);
  assert.match(github.state.calls.findLast((call) => call.startsWith("run download")), /^run download 1 /);

  fs.rmSync(`${github.state.artifacts}/1`, { recursive: true });
  assert.equal(night(), false, "the report has expired");
  assert.match(issue(), /Gate failed.*total > limit.*no previous report.*start-afresh/s);

  github.state = { ...github.state, runs: [] };
  commit(workspace, { [BASELINE]: baseline });
  assert.equal(night(), false, "the runs are deleted");
  const { gate, mutants } = JSON.parse(read(github.artifact("mutate-report"), "report.json"));
  const blamed = mutants.filter(({ id }) => gate.new.includes(id)).map((it) => it.function);
  assert.deepEqual([...new Set(blamed)], ["is_even"], "the committed baseline still counts");

  commit(workspace, { "tests/parity.rs": IS_EVEN_TEST });
  assert.equal(night(), true, github.log);
  assert.match(issue(), /Gate passed.*no previous report/s);
});
