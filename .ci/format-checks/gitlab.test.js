// What `init gitlab` writes, played for several nights and several pushes.

import assert from "node:assert/strict";
import test from "node:test";

import { GitLab } from "./gitlab.js";
import { INSTALL } from "./service.js";
import { FEE, IS_EVEN, commit, git, mutate, project, read } from "./support.js";

const MARKER = "<!-- cargo-mutate -->";
const IMITATION = { id: 1, iid: 1, author: { id: 99 }, body: MARKER, description: MARKER };

const OWN_JOB = "test:\n  script: cargo test\n";

function start(directory, files = {}) {
  const { repository, workspace } = project(directory);
  commit(repository, files);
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
  assert.deepEqual(gitlab.codeQuality[0].location, { path: "my shop/src/lib.rs", lines: { begin: 4 } });

  assert.equal(gitlab.play({ branch: "feature" }), false, gitlab.log);
  const { phases } = JSON.parse(read(gitlab.artifacts, "target/mutate-ci/report/report.json")).run;
  assert.deepEqual(phases.map(({ name }) => name), ["discover"], "the second pipeline is not warm");

  commit(workspace, { "src/lib.rs": `${FEE}// mutate: skip too hard\n${IS_EVEN}` });
  const labelled = { branch: "feature", labels: ["bug", "mutate-allow-loosening"] };
  assert.equal(gitlab.play({ ...labelled, token: "expired" }), true, gitlab.log);
  assert.deepEqual(notes(), ["Gate failed"]);
  assert.equal(gitlab.play(labelled), true, gitlab.log);
  assert.deepEqual(notes(), ["Gate passed"]);
  assert.ok(gitlab.state.calls.every((call) => !call.includes("stand-in")), "the token is on a command line");
});

test("the target branch has a Code Quality report to compare with", () => {
  const [, gitlab] = start(".");
  assert.equal(gitlab.play({ source: "push" }), true, gitlab.log);
  assert.deepEqual(gitlab.codeQuality, []);
  // GitLab takes the commit's latest pipeline, which may be a night's.
  assert.ok("mutate-code-quality" in gitlab.jobs({ source: "schedule" }));
});

test("a job that is added to the pipeline that init wrote runs beside the check", () => {
  const [workspace, gitlab] = start(".");
  commit(workspace, { ".gitlab-ci.yml": read(workspace, ".gitlab-ci.yml") + OWN_JOB });
  assert.deepEqual(Object.keys(gitlab.jobs({ branch: "feature" })), ["mutate-check", "test"]);
  assert.deepEqual(gitlab.jobs({ branch: "feature", source: "push" }), {});
});

test("a project with branch jobs gets the check beside them, and no merge-request pipeline", () => {
  const [workspace, gitlab] = start(".", { ".gitlab-ci.yml": `include:\n  - local: .gitlab/mutate.yml\n${OWN_JOB}` });
  const push = { branch: "feature", source: "push" };
  assert.deepEqual(gitlab.jobs({ branch: "feature" }), {});
  assert.deepEqual(Object.keys(gitlab.jobs(push)), ["mutate-check", "test"]);
  assert.deepEqual(Object.keys(gitlab.jobs({ source: "push" })), ["mutate-code-quality", "test"]);

  git(workspace, "switch", "--quiet", "--create", "next");
  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  git(workspace, "switch", "--quiet", "--create", "feature");
  assert.equal(gitlab.play({ ...push, token: "" }), false, gitlab.log);
  assert.match(gitlab.codeQuality[0].description, /is_even/);

  // With the token it learns the merge request's target and labels.
  commit(workspace, { "src/lib.rs": `// mutate: skip too hard\n${FEE}${IS_EVEN}` });
  assert.equal(gitlab.play({ ...push, target: "next", labels: ["mutate-allow-loosening"] }), true, gitlab.log);
  assert.match(gitlab.state.comments[1].body, /Gate passed.*Loosened, and allowed/s);
});

test("scheduled pipelines share one issue, and neither a red night nor a lost cache accepts a survivor", () => {
  const [workspace, gitlab] = start(".");
  const expectNight = (options, passes, description) => {
    assert.equal(gitlab.play(options), passes, gitlab.log);
    assert.equal(gitlab.state.issues.length, 2, gitlab.log);
    assert.match(gitlab.state.issues[1].description, description);
  };
  expectNight({}, false, /Gate failed: 1 new.*no previous report.*mutate-start-afresh/s);
  assert.doesNotMatch(gitlab.log, /is not used|split by id/, "a shard does not start from what was prepared");
  assert.equal(gitlab.start("mutate-start-afresh"), true, gitlab.log);
  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  expectNight({}, false, /Gate failed: 2 new.*is_even/s);
  expectNight({ lostShard: 0 }, false, /exit code 3/);
  expectNight({}, false, /Gate failed.*is_even/s);

  gitlab.loseCaches(/^mutate-previous/);
  expectNight({}, false, /Gate failed: 3 new.*no previous report/s);
  mutate(workspace, "baseline", "--from", `${gitlab.artifacts}/target/mutate-ci/report`);
  commit(workspace, {});
  expectNight({}, true, /Gate passed.*no previous report/s);
});
