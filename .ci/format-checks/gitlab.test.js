// What `init gitlab` writes, played for several nights and several pushes.

import assert from "node:assert/strict";
import test from "node:test";

import { GitLab } from "./gitlab.js";
import { INSTALL } from "./service.js";
import { FEE, IS_EVEN, commit, git, mutate, project, read } from "./support.js";

const MARKER = "<!-- cargo-mutate -->";
const IMITATION = { id: 1, iid: 1, author: { id: 99 }, body: MARKER, description: MARKER };

function start(directory) {
  const { repository, workspace } = project(directory);
  mutate(workspace, "init", "gitlab", "--shards=2", `--install=${INSTALL}`);
  commit(repository, {});
  return [workspace, new GitLab(repository, { comments: [IMITATION], issues: [IMITATION] })];
}

test("a merge request gets a Code Quality report and one note", () => {
  const [workspace, gitlab] = start("my shop");
  const notes = () => gitlab.state.comments.slice(1).map(({ body }) => body.match(/Gate \w+/)[0]);
  git(workspace, "switch", "--quiet", "--create", "feature");

  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  assert.equal(gitlab.play({ branch: "feature" }), false, gitlab.log);
  assert.deepEqual(notes(), ["Gate failed"], gitlab.log);
  const [first] = JSON.parse(read(gitlab.artifacts, "target/mutate-ci/report/code-quality.json"));
  assert.deepEqual(first.location, { path: "my shop/src/lib.rs", lines: { begin: 4 } });

  commit(workspace, { "src/lib.rs": `${FEE}// mutate: skip too hard\n${IS_EVEN}` });
  const labelled = { branch: "feature", labels: ["bug", "mutate-allow-loosening"] };
  assert.equal(gitlab.play({ ...labelled, token: "expired" }), true, gitlab.log);
  assert.deepEqual(notes(), ["Gate failed"]);
  assert.equal(gitlab.play(labelled), true, gitlab.log);
  assert.deepEqual(notes(), ["Gate passed"]);
  assert.ok(gitlab.state.calls.every((call) => !call.includes("stand-in")), "the token is on a command line");
});

test("scheduled pipelines share one issue, and a red one is no baseline", () => {
  const [workspace, gitlab] = start(".");
  const expectNight = (options, passes, description) => {
    assert.equal(gitlab.play(options), passes, gitlab.log);
    assert.equal(gitlab.state.issues.length, 2, gitlab.log);
    assert.match(gitlab.state.issues[1].description, description);
  };
  expectNight({}, true, /1 survivor.*no previous report/s);
  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  expectNight({}, false, /Gate failed.*is_even/s);
  expectNight({ lostShard: 0 }, false, /exit code 3/);
  expectNight({}, false, /Gate failed.*is_even/s);
});
