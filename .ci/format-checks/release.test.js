// The release archive: how it is packed and published, and how the CI jobs take it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import YAML from "yaml";

import { GitHub } from "./github.js";
import { GitLab } from "./gitlab.js";
import { Service } from "./service.js";
import { FEE, IS_EVEN, binary, checkout, commit, environment, git, mutate, project, read, run, scratch, write } from "./support.js";

function pack(program, env = {}) {
  const out = scratch();
  const { status, stderr } = spawnSync(".ci/release", [out, program], { cwd: checkout, encoding: "utf8", env: { ...environment, ...env } });
  return { out, status, stderr, files: fs.readdirSync(out).sort() };
}

const packed = pack(binary);
assert.equal(packed.status, 0, packed.stderr);
const archive = path.join(packed.out, packed.files[0]);
const checksum = createHash("sha256").update(fs.readFileSync(archive)).digest("hex");

test("the archive has its checksum beside it, and is laid out as cargo binstall is told", () => {
  const { packages } = JSON.parse(run(checkout, "cargo", "metadata", "--no-deps", "--format-version=1"));
  const { name, version, metadata: { binstall } } = packages.find((it) => it.name === "cargo-mutate");
  const target = run(checkout, "rustc", "-vV").match(/^host: (.*)/m)[1];
  const values = { repo: "REPO", name, version, target, bin: name, "binary-ext": "" };
  const fill = (template) => template.replace(/\{ (\S+) \}/g, (_, key) => values[key]);

  assert.equal(fill(binstall["pkg-url"]), `REPO/releases/download/v${version}/${packed.files[0]}`);
  const entries = run(".", "tar", "-tzf", archive).split("\n").filter((entry) => /[^/]$/.test(entry));
  assert.ok(entries.includes(fill(binstall["bin-dir"])), entries.join());
  assert.deepEqual(entries.map((entry) => path.basename(entry)).sort(), ["LICENSE-APACHE", "LICENSE-MIT", "README.md", name]);
  assert.equal(read(`${archive}.sha256`), `${checksum}  ${packed.files[0]}\n`);
});

test("there is no archive for another tag, another target, or a tool that judges nothing", () => {
  const programs = write(scratch(), { fails: "#!/bin/sh\nexit 1\n", idles: "#!/bin/sh\n" });
  for (const [{ status, stderr, files }, reason] of [
    [pack(binary, { RELEASE_TAG: "v99.0.0" }), /the tag is v99.0.0/],
    [pack(binary, { RELEASE_TARGET: "wasm32-wasip2" }), /and not wasm32-wasip2/],
    [pack(`${programs}/fails`), /the unpacked tool failed/],
    [pack(`${programs}/idles`), /no mutant .* is reported as killed/],
  ]) {
    assert.match(stderr, reason);
    assert.deepEqual([status, files], [1, []]);
  }
});

test("the release gets the archives and their checksums, unless one is damaged", () => {
  const { steps, permissions } = YAML.parse(read(checkout, ".github/workflows/release.yml")).jobs.publish;
  const publish = (tag, directory) => {
    const service = new Service();
    service.shell(steps.at(-1).run, directory, { GH_TOKEN: JSON.stringify(permissions), GITHUB_REF_NAME: tag });
    return service.state.release;
  };
  assert.deepEqual(publish("v1.2.3", packed.out), { tag: "v1.2.3", prerelease: false, files: packed.files });
  assert.equal(publish("v1.2.3-rc.1", packed.out).prerelease, true);
  const damaged = write(scratch(), { [packed.files[0]]: "cut short", [packed.files[1]]: read(`${archive}.sha256`) });
  assert.equal(publish("v1.2.3", damaged), undefined);
});

const SERVICES = {
  github: { Player: GitHub, file: ".github/workflows/mutate.yml", check: (it) => it.play("mutate.yml", { branch: "feature" }) },
  gitlab: { Player: GitLab, file: ".gitlab/mutate.yml", check: (it) => it.play({ branch: "feature" }) },
};

/** A project whose jobs come from `init` with `options`, and whose branch `feature` adds a survivor. */
function setUp(name, ...options) {
  const { Player, file, check } = SERVICES[name];
  const { repository, workspace } = project();
  mutate(workspace, "init", name, ...options);
  commit(repository, {});
  git(workspace, "switch", "--quiet", "--create", "feature");
  commit(workspace, { "src/lib.rs": FEE + IS_EVEN });
  git(workspace, "switch", "--quiet", "main");
  const service = new Player(repository);
  const edit = (from, to) => commit(workspace, { [file]: read(workspace, file).replace(from, () => to) });
  const failsWith = (reason) => {
    assert.equal(check(service), false, service.log);
    assert.match(service.log, reason);
  };
  return { service, edit, failsWith };
}

for (const name of Object.keys(SERVICES)) {
  test(`${name}: the check runs the archive's tool, from an address that stays text`, () => {
    // A shell, the service or curl that read anything into this name would not find the file.
    const copy = path.join(scratch(), "$(false)`false`;'\"$HOME*[1-2]{a,b}${{github.sha}}.tar.gz");
    fs.copyFileSync(archive, copy);
    const { service, failsWith } = setUp(name, "--archive", `file://${copy}`, "--sha256", checksum.toUpperCase());
    failsWith(/^cargo-mutate\S* \d/m);
    assert.match(service.state.comments[0].body, /Gate failed.*is_even/s, service.log);
    assert.ok(service.state.calls.some((call) => call.endsWith(`--url file://${copy}`)));
  });

  test(`${name}: an archive with a wrong checksum, or with none, is not run`, () => {
    const ran = path.join(scratch(), "ran");
    const other = write(scratch(), { "tool/cargo-mutate": `#!/bin/sh\ntouch '${ran}'\n` });
    run(other, "tar", "-czf", "tool.tar.gz", "tool");
    const { service, edit, failsWith } = setUp(name, "--archive", `file://${other}/tool.tar.gz`, "--sha256", checksum);
    failsWith(new RegExp(`checksum is [0-9a-f]{64}, and not ${checksum}`));

    fs.rmSync(`${other}/tool.tar.gz`);
    failsWith(/^curl: /m);
    edit(checksum, `$(touch ${ran})`);
    failsWith(/64 hexadecimal digits/);
    edit(`$(touch ${ran})`, "");
    failsWith(/64 hexadecimal digits/);
    assert.deepEqual([fs.existsSync(ran), service.state.comments], [false, []]);
  });

  test(`${name}: an archive takes the place of the install command, and of any tool in the cache`, () => {
    const old = 'bin=${CARGO_INSTALL_ROOT:-$CARGO_HOME}/bin; mkdir -p "$bin"; cp "$(type -P echo)" "$bin/cargo-mutate"; echo installed by command';
    const { service, edit, failsWith } = setUp(name, "--install", `${old}; false`);
    failsWith(/installed by command/);
    if (name === "github") {
      edit("job: check", `job: check\n          archive: file://${archive}\n          sha256: "${checksum}"`);
    } else {
      edit('MUTATE_ARCHIVE: ""', `MUTATE_ARCHIVE: file://${archive}`);
      edit('MUTATE_SHA256: ""', `MUTATE_SHA256: "${checksum}"`);
    }
    failsWith(/^cargo-mutate\S* \d/m);
    assert.doesNotMatch(service.log, /installed by command/);
    assert.match(service.state.comments[0].body, /Gate failed.*is_even/s, service.log);
  });
}
