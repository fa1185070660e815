// Plays the scripts of a GitLab pipeline on a local repository, with its rules, artifacts and caches.

import fs from "node:fs";
import path from "node:path";

import YAML from "yaml";

import { when } from "./gitlab-rules.js";
import { Service } from "./service.js";
import { git, run, scratch } from "./support.js";

const expand = (text, env) => text.replace(/\$(\$|\w+)/g, (_, name) => (name === "$" ? "$" : env[name] ?? ""));

export class GitLab extends Service {
  #caches = new Map();

  /**
   * The jobs of a pipeline, by name. `options` may hold its `source`, and the `branch`, `target` and
   * `labels` of an open merge request. The source is that, or with no branch a schedule.
   */
  jobs(options = {}) {
    const load = (file) => YAML.parse(git(this.repository, "show", `main:${file}`));
    const { include, workflow, ...own } = load(".gitlab-ci.yml");
    const [all, variables] = [{ ...load(include[0].local), ...own }, this.#variables(options)];
    if (workflow && when(workflow.rules, variables) === "never") return {};
    // With no `workflow`, a job with no rules stays out of merge-request pipelines.
    const usual = workflow ? [{}] : [{ if: '$CI_PIPELINE_SOURCE != "merge_request_event"' }];
    const extended = (job) => {
      const base = job.extends ? extended(all[job.extends]) : {};
      return { ...base, ...job, variables: { ...base.variables, ...job.variables } };
    };
    const complete = (job) => ({ ...job, when: when(job.rules ?? usual, variables) });
    const jobs = Object.entries(all).filter(([name]) => !name.startsWith(".")).map(([name, job]) => [name, complete(extended(job))]);
    return Object.fromEntries(jobs.filter(([, job]) => job.when !== "never"));
  }

  /** Plays our jobs of that pipeline. `options` may also hold a `token` and a `lostShard`. */
  play(options = {}) {
    this.log = "";
    this.artifacts = scratch();
    this.codeQuality = undefined;
    this.state = { ...this.state, request: { labels: options.labels ?? [], target_branch: options.target ?? "main" } };
    let passed = true;
    for (const [name, job] of Object.entries(this.jobs(options)).filter(([name]) => name.startsWith("mutate-"))) {
      if (job.when === "manual" || (!passed && job.when !== "always")) continue;
      for (let index = 0; index < (job.parallel ?? 1); index++) {
        passed = !(job.parallel && index === options.lostShard) && this.#job(name, job, index, options) && passed;
      }
    }
    return passed;
  }

  /** Plays a manual job of the last scheduled pipeline. */
  start(name) {
    return this.#job(name, this.jobs()[name], 0, {});
  }

  loseCaches(pattern) {
    for (const key of this.#caches.keys()) if (pattern.test(key)) this.#caches.delete(key);
  }

  #variables({ branch, labels = [], source = branch ? "merge_request_event" : "schedule" }) {
    const common = {
      CI_PIPELINE_SOURCE: source, CI_DEFAULT_BRANCH: "main", CI_PROJECT_PATH: "owner/shop",
      CI_COMMIT_REF_PROTECTED: String(!branch), CI_OPEN_MERGE_REQUESTS: branch && "upstream/shop!9,owner/shop!5",
    };
    if (source !== "merge_request_event") return { ...common, CI_COMMIT_BRANCH: branch ?? "main" };
    const base = git(this.repository, "rev-parse", "main");
    return { ...common, CI_MERGE_REQUEST_IID: 5, CI_MERGE_REQUEST_DIFF_BASE_SHA: base, CI_MERGE_REQUEST_LABELS: labels.join() };
  }

  #job(name, job, index, { token = "stand-in", ...options }) {
    const project = this.fresh("shop");
    const env = {
      ...this.#variables(options), CI_PROJECT_DIR: project, CI_PROJECT_ID: 1, CI_API_V4_URL: "https://gitlab.invalid",
      CI_JOB_URL: "job", CI_JOB_NAME_SLUG: `${name}-${index}`, CI_NODE_INDEX: index + 1, CI_NODE_TOTAL: job.parallel ?? 1,
      MUTATE_TOKEN: token,
    };
    for (const [name, value] of Object.entries(job.variables)) env[name] = expand(value, env);
    if (options.branch && env.CI_COMMIT_BRANCH) {
      git(".", "clone", "--quiet", "--single-branch", `--branch=${options.branch}`, `file://${this.repository}`, project);
    } else {
      this.clone(project, { branch: options.branch, shallow: env.GIT_DEPTH !== "0" });
    }
    const caches = job.cache.map((cache) => ({ ...cache, key: expand(cache.key, env) }));
    for (const { key } of caches.filter((it) => it.policy !== "push")) {
      if (this.#caches.has(key)) run(project, "tar", "--extract", "--file", this.#caches.get(key));
    }
    if (job.needs?.length) fs.cpSync(this.artifacts, project, { recursive: true });

    const passed = this.shell([...job.before_script, ...job.script].join("\n"), project, env);

    const toKeep = ({ paths = [], when }) => (passed || when === "always" ? paths : [])
      .flatMap((glob) => run(project, "bash", "-c", 'compgen -G "$0" || true', expand(glob, env)).split("\n").filter(Boolean));
    for (const file of toKeep(job.artifacts)) fs.cpSync(path.join(project, file), path.join(this.artifacts, file), { recursive: true });
    for (const cache of caches.filter((it) => it.policy !== "pull" && toKeep(it).length)) {
      this.#caches.set(cache.key, path.join(scratch(), "cache.tar"));
      // This format keeps times to the second, as GitLab's archives do.
      run(project, "tar", "--format=gnu", "--create", "--file", this.#caches.get(cache.key), ...toKeep(cache));
    }
    const report = job.artifacts.reports && path.join(project, job.artifacts.reports.codequality);
    if (report && fs.existsSync(report)) this.codeQuality = JSON.parse(fs.readFileSync(report, "utf8"));
    return passed;
  }
}
