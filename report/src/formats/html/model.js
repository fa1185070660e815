// The report's data, and the labels of its statuses.

/** @type {ReportData} */
const report = JSON.parse(byId("data").textContent);

/** Each status's sign, from most to least in need of attention. */
const SIGNS = {
  survived: "✗", unreached: "○", flaky: "~", pending: "…", timeout: "◷", killed: "✓",
  unviable: "⊘", not_compiled: "·", skipped: "–",
};
const STATUSES = /** @type {Status[]} */ (Object.keys(SIGNS));
/** @type {(status: Status) => boolean} */
const isSurvivor = (status) => status === "survived" || status === "unreached";
/** @type {(status: Status) => boolean} */
const isDetected = (status) => status === "killed" || status === "timeout";
/** @type {(status: Status) => boolean} */
const isScored = (status) => isSurvivor(status) || isDetected(status);
/** @type {(status: Status) => string} */
const statusName = (status) => status.replace("_", " ");

const files = report.files.map((file) =>
  /** @type {SourceFile} */ ({ ...file, owner: report.owners[file.path], mutants: /** @type {Mutant[]} */ ([]) }));
const mutants = report.mutants.map(([place, edit, judgement, history], index) => {
  const [id, fileAt, func, line, column, start, end] = place;
  const [operator, description, replacement, strayOriginal] = edit;
  const [status, reason, killedBy, reachedBy, tests, output] = judgement;
  const [change, caughtBefore] = history;
  const mutant = /** @type {Mutant} */ ({
    index, id, file: files[fileAt], func, line, column, start, end, operator, description,
    replacement, strayOriginal, status, reason, killedBy, reachedBy, tests, output, change,
    caughtBefore, finding: null, suggested: null, fits: false, isShown: false,
  });
  mutant.file.mutants.push(mutant);
  return mutant;
});
/** @type {Index<Mutant>} */
const mutantsById = new Map(mutants.map((mutant) => [mutant.id, mutant]));
const findings = report.findings.map(([title, ids, noise]) => ({
  title,
  noise,
  mutants: ids.map((id) => mutantsById.get(id)).filter(Boolean),
}));
for (const finding of findings) {
  for (const mutant of finding.mutants) mutant.finding = finding;
}
for (const [test, place] of report.suggestions) {
  for (const kill of test.kills) {
    const mutant = mutantsById.get(kill.id);
    if (mutant) mutant.suggested ??= { test, place, kill };
  }
}
const packages = report.packages.map((scores) =>
  ({ ...scores, mutants: files.filter(({ owner }) => owner === scores.name).flatMap((file) => file.mutants) }));
const isWorkspace = packages.length > 1;
/** @type {Index<SourceFile>} */
const filesByPath = new Map(files.map((file) => [file.path, file]));

/**
 * How many mutants of a file, or of the summary, have one of the statuses.
 * @type {(scored: Scored, ...statuses: Status[]) => number}
 */
const countOf = ({ counts }, ...statuses) =>
  statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);
const scoredCount = countOf(report.summary, "killed", "timeout", "survived", "unreached");
const presentStatuses = STATUSES.filter((status) => countOf(report.summary, status));
const hasNew = mutants.some((mutant) => mutant.change === "new");
const hasSuggestions = mutants.some((mutant) => mutant.suggested);

/** @type {(status: Status) => HTMLElement} */
const statusLabel = (status) =>
  el("span", { className: `status ${status}` }, `${SIGNS[status]} ${statusName(status)}`);
/** @type {(mutant: Mutant) => Child} */
const changeTag = ({ change }) => change && el("span", { className: `tag ${change}` }, change);
/** @type {(mutant: Mutant) => string} */
const placeOf = (mutant) => `${mutant.file.path}:${mutant.line}:${mutant.column}`;
