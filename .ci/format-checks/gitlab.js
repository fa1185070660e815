// Plays the scripts of a GitLab pipeline on a local repository, with its artifacts and one cache.

import fs from "node:fs";
import path from "node:path";

import YAML from "yaml";

import { Service } from "./service.js";
import { git, run, scratch } from "./support.js";

export class GitLab extends Service {
  #cache = scratch();

  /** Plays a merge request's pipeline if `options` has a `branch`, and else a scheduled one. */
  play(options = {}) {
    const load = (file) => YAML.parse(git(this.repository, "show", `main:${file}`));
    const jobs = load(load(".gitlab-ci.yml").include[0].local);
    const rule = `$CI_PIPELINE_SOURCE == "${options.branch ? "merge_request_event" : "schedule"}"`;
    this.log = "";
    this.artifacts = scratch();
    let passed = true;
    for (const own of Object.values(jobs).filter((job) => job.rules?.[0].if === rule)) {
      if (!passed && own.rules[0].when !== "always") continue;
      const base = jobs[own.extends];
      const job = { ...base, ...own, variables: { ...base.variables, ...own.variables } };
      for (let index = 0; index < (job.parallel ?? 1); index++) {
        passed = !(job.parallel && index === options.lostShard) && this.#job(job, index, options) && passed;
      }
    }
    return passed;
  }

  #job(job, index, { branch, labels = [], token = "stand-in" }) {
    const project = scratch();
    this.clone(project, { branch, shallow: job.variables.GIT_DEPTH !== "0" });
    // The other caches only save time.
    const previous = job.cache.find(({ key }) => key.startsWith("mutate-previous"));
    if (previous) fs.cpSync(this.#cache, project, { recursive: true });
    if (job.needs) fs.cpSync(this.artifacts, project, { recursive: true });

    const env = {
      CI_PROJECT_DIR: project, CI_PROJECT_ID: 1, CI_API_V4_URL: "https://gitlab.invalid", CI_JOB_URL: "job",
      CI_NODE_INDEX: index + 1, CI_NODE_TOTAL: job.parallel ?? 1, CI_MERGE_REQUEST_IID: 5, MUTATE_TOKEN: token,
      CI_MERGE_REQUEST_DIFF_BASE_SHA: git(this.repository, "rev-parse", "main"), CI_MERGE_REQUEST_LABELS: labels.join(),
    };
    for (const [name, value] of Object.entries(job.variables)) {
      env[name] = value.replace(/\$(\$|\w+)/g, (_, variable) => (variable === "$" ? "$" : env[variable] ?? ""));
    }
    const passed = this.shell([...job.before_script, ...job.script].join("\n"), project, env);

    const keep = ({ paths: [glob], when }, store) => {
      if (!passed && when !== "always") return;
      const found = run(project, "bash", "-c", `compgen -G '${glob}' || true`).split("\n").filter(Boolean);
      for (const file of found) fs.cpSync(path.join(project, file), path.join(store, file), { recursive: true });
    };
    keep(job.artifacts, this.artifacts);
    if (previous) keep(previous, this.#cache);
    return passed;
  }
}
