// What `init github` writes, played for several nights and several pushes.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { GitHub } from "./github.js";
import { INSTALL } from "./service.js";
import { FEE, IS_EVEN, IS_EVEN_TEST, commit, git, mutate, project } from "./support.js";

/** Somebody else's item that looks like ours. */
const IMITATION = { id: 1, number: 1, user: { login: "visitor" }, body: "<!-- cargo-mutate mutate -->" };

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
});

test("the nights share one issue, and only a green night is a baseline", () => {
  const { workspace, github } = setUp(".");
  const night = (options) => github.play("mutate-nightly.yml", options);
  const issue = () => ours(github.state.issues);

  assert.equal(night(), true, github.log);
  assert.match(issue(), /1 survivor.*no previous report/s);
  assert.ok(fs.existsSync(`${github.artifact("mutate-report")}/report.html`));

  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  assert.equal(night(), false, github.log);
  assert.match(issue(), /Gate failed.*is_even/s);
  assert.doesNotMatch(issue(), /no previous report/);

  assert.equal(night({ lostShard: 1 }), false);
  assert.match(issue(), /No (full )?answer.*exit code 3/s, github.log);

  assert.equal(night(), false);
  assert.match(issue(), /Gate failed.*is_even/s);
  assert.match(github.state.calls.findLast((call) => call.startsWith("run download")), /^run download 1 /);

  fs.rmSync(`${github.state.artifacts}/1`, { recursive: true });
  assert.equal(night(), false, "an expired baseline must not pass for a first night");
  assert.match(github.log, /start-afresh/);

  assert.equal(night({ inputs: { "start-afresh": true } }), true, github.log);
  commit(workspace, { "tests/parity.rs": IS_EVEN_TEST });
  assert.equal(night(), true, github.log);
  assert.match(issue(), /Gate passed.*### Fixed/s);
});
