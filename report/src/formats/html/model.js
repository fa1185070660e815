// The report's data, the filters over it, and the helpers that draw users' text as text.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

/** Each status's sign, from most to least in need of attention. */
const SIGNS = {
  survived: "✗", unreached: "○", flaky: "~", pending: "…", timeout: "◷", killed: "✓",
  unviable: "⊘", not_compiled: "·", skipped: "–",
};
const STATUSES = Object.keys(SIGNS);
const isSurvivor = (status) => status === "survived" || status === "unreached";
const statusName = (status) => status.replace("_", " ");

const files = report.files.map((file) => ({ ...file, mutants: [] }));
const mutants = report.mutants.map(([place, edit, judgement, history], index) => {
  const [id, fileAt, func, line, column, start, end] = place;
  const [operator, description, replacement, strayOriginal] = edit;
  const [status, reason, killedBy, reachedBy, tests, output] = judgement;
  const [change, caughtBefore] = history;
  const mutant = {
    index, id, file: files[fileAt], func, line, column, start, end, operator, description,
    replacement, strayOriginal, status, reason, killedBy, reachedBy, tests, output, change,
    caughtBefore,
  };
  mutant.file.mutants.push(mutant);
  return mutant;
});
const mutantsById = new Map(mutants.map((mutant) => [mutant.id, mutant]));
const findings = report.findings.map(([title, ids]) => ({
  title,
  mutants: ids.map((id) => mutantsById.get(id)).filter(Boolean),
}));

const filter = { statuses: new Set(), operator: "", newOnly: false, search: "" };

function matches(mutant) {
  const found = (text) => text.toLowerCase().includes(filter.search);
  return filter.statuses.has(mutant.status)
    && (!filter.operator || mutant.operator === filter.operator)
    && (!filter.newOnly || mutant.change === "new")
    && (!filter.search || found(mutant.file.path) || found(mutant.func) || found(mutant.id));
}

const mutantLink = (mutant) => "#" + new URLSearchParams({ mutant: mutant.id });
const fileLink = (file) => "#" + new URLSearchParams({ file: file.path });

/** Makes an element. Strings among the children become text nodes, never markup. */
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(2)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

/** A sentence in which pairs of backticks mark code. */
function prose(text) {
  const pieces = text.split("`");
  if (pieces.length % 2 === 0) return [text];
  return pieces.map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));
}

const statusLabel = (status) =>
  el("span", { className: `status ${status}` }, `${SIGNS[status]} ${statusName(status)}`);
const changeTag = ({ change }) => change && el("span", { className: `tag ${change}` }, change);
const placeOf = (mutant) => `${mutant.file.path}:${mutant.line}:${mutant.column}`;

/** Never rounds up to 100%, which would hide a survivor. */
const percent = (score) =>
  score === null ? "–" : `${(score < 100 ? Math.min(score, 99.9) : 100).toFixed(1)}%`;
