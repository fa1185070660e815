// Plays a workflow's real steps on a local repository. Only GitHub's own actions are imitated.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { Evaluator, Lexer, Parser, data } from "@actions/expressions";
import YAML from "yaml";

import { Caches } from "./github-cache.js";
import { Service } from "./service.js";
import { git, read, write } from "./support.js";

const FUNCTIONS = new Map([
  ["cancelled", { name: "cancelled", minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(false) }],
]);

/** Replaces each `${{ }}`, using GitHub's own evaluator. */
function expand(template, contexts) {
  return String(template).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => {
    const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(contexts), [...FUNCTIONS.values()]).parse();
    return new Evaluator(tree, JSON.parse(JSON.stringify(contexts), data.reviver), FUNCTIONS).evaluate().coerceString();
  });
}

const expandAll = (map, contexts) =>
  Object.fromEntries(Object.entries(map ?? {}).map(([key, value]) => [key, expand(value, contexts)]));
const holds = (condition, contexts) =>
  expand(`\${{ !!(${condition.replace(/^\$\{\{|\}\}$/g, "")}) }}`, contexts) === "true";

export class GitHub extends Service {
  caches = new Caches();
  #lastRun = 0;

  /**
   * Plays one run and returns whether it passed. `options` may hold `branch`, `labels` and `fork`
   * for a pull request, another `event` for it and the `label` of that, the `inputs` of a manual
   * run, the `conclusion` of the run that sets a `workflow_run` off, and the index of a `lostShard`.
   */
  play(file, options = {}) {
    const workflow = YAML.parse(git(this.repository, "show", `main:.github/workflows/${file}`));
    const event = options.event ?? (options.branch ? "pull_request" : "schedule");
    assert.ok(event in workflow.on, `${file} does not run on ${event}`);
    const run = { ...options, event, id: this.#lastRun += 1, workflow: workflow.name };
    run.github = this.#context(run);
    this.state = { ...this.state, labels: options.labels ?? [] };
    this.log = this.summary = "";
    const passed = {};
    for (const [name, job] of Object.entries(workflow.jobs)) {
      const starts = job.if ? holds(job.if, { github: run.github }) : !job.needs || passed[job.needs];
      const matrix = job.strategy?.matrix.shard ?? [null];
      passed[name] = starts && matrix
        .map((_, index) => index !== run.lostShard && this.#job(job, run, { "job-index": index, "job-total": matrix.length }))
        .every(Boolean);
    }
    const status = Object.values(passed).every(Boolean) ? "success" : "failure";
    const { state } = this;
    state.runs.push({ databaseId: run.id, workflow: run.workflow, file, branch: run.branch ?? "main", commit: run.github.sha, event, status });
    this.state = state;
    return status === "success";
  }

  /** The directory of the last run's artifact. */
  artifact(name) {
    return path.join(this.state.artifacts, String(this.#lastRun), name);
  }

  /** The `github` context. The event has no labels, since a run must not go by those. */
  #context({ event, branch, label, conclusion, id }) {
    const sha = git(this.repository, "rev-parse", branch ?? "main");
    const common = { repository: "owner/shop", event_name: event, sha, run_id: id, run_attempt: 1, base_ref: "" };
    if (event === "merge_group") {
      return { ...common, ref: "refs/heads/gh-readonly-queue/main/pr-5", event: { merge_group: { base_ref: "refs/heads/main" } } };
    }
    if (event === "workflow_run") {
      return { ...common, sha: git(this.repository, "rev-parse", "main"), event: { workflow_run: { head_sha: sha, conclusion } } };
    }
    if (!branch) return { ...common, ref: "refs/heads/main", event: {} };
    const pull_request = { number: 5, head: { sha } };
    return { ...common, ref: "refs/pull/5/merge", base_ref: "main", event: { pull_request, label: { name: label } } };
  }

  #job({ steps, permissions = {} }, run, strategy) {
    const [workspace, temp] = [this.fresh("shop"), write(this.fresh("temp"), { path: "", summary: "" })];
    const token = JSON.stringify(permissions).replaceAll("write", run.fork ? "read" : "write");
    const github = { ...run.github, workspace, token };
    const contexts = { github, strategy, runner: { temp }, inputs: run.inputs ?? {}, vars: {} };
    const passed = this.#steps(steps, contexts, run);
    this.summary += read(temp, "summary");
    return passed;
  }

  #steps(steps, outer, run) {
    const contexts = { ...outer, steps: {} };
    return steps.every((step) => {
      if (step.if && !holds(step.if, contexts)) return true;
      return step.uses ? this.#use(step, expandAll(step.with, contexts), contexts, run) : this.#script(step, contexts, run);
    });
  }

  #script(step, contexts, run) {
    assert.doesNotMatch(step.run, /\$\{\{/, "an expression is spliced into a script");
    const { github, runner: { temp } } = contexts;
    write(temp, { output: "" });
    const passed = this.shell(step.run, path.resolve(github.workspace, expand(step["working-directory"] ?? ".", contexts)), {
      ...expandAll(step.env, contexts),
      GITHUB_ACTIONS: "true", GITHUB_WORKFLOW: run.workflow, GITHUB_RUN_ID: run.id, GITHUB_REF_NAME: "main",
      GITHUB_REPOSITORY: github.repository, GITHUB_SERVER_URL: "https://github.invalid",
      GITHUB_SHA: github.sha, RUNNER_TEMP: temp, SYSTEMD_EXEC_PID: run.id,
      GITHUB_OUTPUT: `${temp}/output`, GITHUB_PATH: `${temp}/path`, GITHUB_STEP_SUMMARY: `${temp}/summary`,
    }, read(temp, "path").split("\n").filter(Boolean));
    const outputs = [...read(temp, "output").matchAll(/^(.*?)=(.*)$/gm)].map(([, key, value]) => [key, value]);
    if (step.id) contexts.steps[step.id] = { outputs: Object.fromEntries(outputs) };
    return passed;
  }

  #use({ uses: action, id }, inputs, contexts, run) {
    const { workspace, ref } = contexts.github;
    const artifacts = path.join(this.state.artifacts, String(run.id));
    const matching = (directory, glob) => (fs.existsSync(directory) ? fs.readdirSync(directory) : [])
      .filter((name) => name.startsWith(glob.replace(/\*$/, "")));
    switch (action.split("@")[0]) {
      case "actions/checkout":
        this.clone(workspace, { branch: run.branch, shallow: inputs["fetch-depth"] !== "0" });
        return true;
      case "actions/cache/restore":
        contexts.steps[id] = { outputs: this.caches.restore(inputs, ref) };
        return true;
      case "actions/cache/save":
        this.caches.save(inputs, ref);
        return true;
      case "actions/upload-artifact":
        for (const name of matching(path.dirname(inputs.path), path.basename(inputs.path))) {
          fs.cpSync(path.join(path.dirname(inputs.path), name), path.join(artifacts, inputs.name, name));
        }
        return true;
      case "actions/download-artifact":
        matching(artifacts, inputs.pattern ?? inputs.name).forEach((name, _, all) =>
          fs.cpSync(path.join(artifacts, name), path.join(inputs.path, all.length > 1 ? name : ""), { recursive: true }));
        return true;
      default: {
        const composite = YAML.parse(read(workspace, action, "action.yml"));
        const defaults = Object.entries(composite.inputs).map(([name, input]) => [name, expand(input.default, contexts)]);
        return this.#steps(composite.runs.steps, { ...contexts, inputs: { ...Object.fromEntries(defaults), ...inputs } }, run);
      }
    }
  }
}
