// The machine formats against their published schemas, and report.json against ours.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import test from "node:test";

import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { calculateMetrics } from "mutation-testing-metrics";
import { schema as strykerSchema } from "mutation-testing-report-schema";

import { HOSTILE, filledWith, mixed, workspace } from "./reports.js";
import { FEE, IS_EVEN, checkout, mutate, project, read, render, write } from "./support.js";

const sarifSchema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");

function validator(Dialect, schema) {
  // A pattern in SARIF's schema is not valid as a Unicode regular expression.
  const ajv = addFormats(new Dialect({ strict: false, unicodeRegExp: false }));
  const validate = ajv.compile(schema);
  return (value) => assert.ok(validate(value), ajv.errorsText(validate.errors));
}

function realReport(command) {
  const root = project().workspace;
  write(root, {
    "src/lib.rs": FEE + IS_EVEN,
    "tests/hollow.rs": "#[test]\nfn smoke() {\n    shop::is_even(2);\n}\n",
  });
  mutate(root, command, "--out", "target/out");
  return JSON.parse(read(root, "target/out/report.json"));
}

const reports = () => [
  realReport("run"), mixed(), filledWith(HOSTILE), { ...mixed(), files: [], mutants: [] },
];

test("SARIF fits its schema", () => {
  // The schema is written in draft 4, which differs from 7 here only in these two keys.
  const { id, $schema, ...draft7 } = sarifSchema;
  const check = validator(Ajv, draft7);
  for (const report of reports()) check(JSON.parse(render(report, "sarif")));
  assert.throws(() => check({ version: "2.1.0", runs: [{}] }));
});

test("Stryker's format fits its schema, and Stryker computes our score from it", () => {
  const check = validator(Ajv, strykerSchema);
  for (const report of reports()) {
    const stryker = JSON.parse(render(report, "stryker"));
    check(stryker);
    if (!report.mutants.length) continue;
    const { mutationScore } = calculateMetrics(stryker.files).metrics;
    assert.equal(mutationScore.toFixed(6), report.summary.score.toFixed(6));
  }
});

test("our schema describes every field of report.json", () => {
  // The published schema allows unknown fields, for the sake of later releases. This copy does not.
  const close = (_, value) => (value?.properties ? { ...value, additionalProperties: false } : value);
  const check = validator(Ajv2020, JSON.parse(read(checkout, "docs/report.schema.json"), close));
  const audit = realReport("audit");
  assert.ok(audit.audit.hollow_tests.length && audit.audit.pseudo_tested.length);
  const proved = workspace();
  Object.assign(proved.mutants[0], { status: "skipped", cause: "equivalent" });
  proved.run = { commits_since_change: { "cli/main.rs": 3 }, packages_for_tests: ["cli"] };
  for (const report of [audit, proved, ...reports()]) check(JSON.parse(render(report, "json")));
});
