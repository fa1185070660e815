// The first view: the table of files, and the findings in order of rank.

const FILES_AT_FIRST = 200;
const FINDINGS_AT_FIRST = 50;

const countOf = (file, ...statuses) =>
  statuses.reduce((sum, status) => sum + (file.counts[status] ?? 0), 0);
const changeOf = (file) =>
  file.score === null || file.previous_score === null ? null : file.score - file.previous_score;

const COLUMNS = [
  { name: "File", value: (file) => file.path, cell: (file) => el("a", { href: fileLink(file) }, file.path) },
  { name: "Score", value: (file) => file.score, cell: scoreBar },
  { name: "Change", value: changeOf, cell: changeLabel },
  { name: "New", value: (file) => file.mutants.filter((mutant) => mutant.change === "new").length },
  { name: "Survived", value: (file) => countOf(file, "survived") },
  { name: "Unreached", value: (file) => countOf(file, "unreached") },
  { name: "Detected", value: (file) => countOf(file, "killed", "timeout") },
];
const order = { column: COLUMNS[1], direction: 1 };

function overview() {
  const lists = report.lists.filter(([, items]) => items.length).map(([heading, items]) => [
    el("h2", {}, heading),
    el("ul", {}, items.map((item) => el("li", {}, prose(item)))),
  ]);
  return el("div", { className: "overview" },
    lists, files.length > 0 && [el("h2", {}, "Files"), fileTable()], findingList());
}

function fileTable() {
  // The status filter alone hides no file: one with no survivor still has a score to show.
  const narrowed = filter.operator || filter.newOnly || filter.search;
  const { column, direction } = order;
  const rows = files
    .filter((file) => !narrowed || file.mutants.some(matches))
    .map((file) => [column.value(file), file])
    .sort(([a], [b]) => (a === null) - (b === null) || direction * ((a > b) - (a < b)));
  const body = el("tbody");
  const more = fillGradually(body, rows, FILES_AT_FIRST, ([, file]) =>
    el("tr", {}, COLUMNS.map(({ cell, value }) => el("td", {}, (cell ?? value)(file)))));
  const head = el("thead", {}, el("tr", {}, COLUMNS.map(columnHead)));
  return el("div", { id: "files" }, el("table", {}, head, body), more);
}

function columnHead(column) {
  const id = `sort-${column.name.toLowerCase()}`;
  const onclick = () => {
    order.direction = order.column === column ? -order.direction : column.cell ? 1 : -1;
    order.column = column;
    byId("files").replaceWith(fileTable());
    byId(id).focus();
  };
  const sorted = order.direction > 0 ? "ascending" : "descending";
  return el("th", { scope: "col", ariaSort: order.column === column ? sorted : null },
    el("button", { id, type: "button", onclick }, column.name));
}

function scoreBar({ score }) {
  const fill = el("span", { className: score >= 80 ? "passed" : score >= 60 ? "incomplete" : "failed" });
  fill.style.width = `${score ?? 0}%`;
  return [percent(score), el("span", { className: "bar", ariaHidden: "true" }, fill)];
}

function changeLabel(file) {
  const points = changeOf(file);
  if (points === null || Math.abs(points) < 0.05) return "";
  const [className, sign] = points > 0 ? ["rise", "+"] : ["fall", "-"];
  return el("span", { className }, sign + Math.abs(points).toFixed(1));
}

/** Findings first, then whatever else the filters ask for, one mutant to a row. */
function findingList() {
  const folded = findings
    .map(({ title, mutants }) => {
      const shown = mutants.filter(matches);
      return { title: shown.length === mutants.length ? title : shown[0]?.description, shown };
    })
    .filter(({ shown }) => shown.length);
  const others = mutants
    .filter((mutant) => !isSurvivor(mutant.status) && matches(mutant))
    .map((mutant) => ({ title: mutant.description, shown: [mutant] }));
  const rows = folded.concat(others);
  if (!rows.length) return el("h2", { className: "quiet" }, "No mutant matches the filters.");
  const list = el("ol", { className: "findings" });
  const more = fillGradually(list, rows, FINDINGS_AT_FIRST, findingRow);
  return [el("h2", {}, others.length ? "Mutants" : "Findings, most worth a test first"), list, more];
}

function findingRow({ title, shown: [lead, ...rest] }) {
  const facts = [placeOf(lead), lead.reason, rest.length > 0 && `${rest.length} more with this cause`];
  return el("li", {},
    statusLabel(lead.status),
    el("span", {}, el("a", { href: mutantLink(lead) }, prose(title)), changeTag(lead)),
    el("p", { className: "quiet" }, prose(facts.filter(Boolean).join(" · "))));
}

/** Draws the first items, and returns a button that draws more: thousands of rows are slow. */
function fillGradually(parent, items, atFirst, draw) {
  const button = el("button", { type: "button", className: "more", onclick: () => fill(500) });
  function fill(count) {
    const drawn = parent.childElementCount;
    parent.append(...items.slice(drawn, drawn + count).map(draw));
    const left = items.length - parent.childElementCount;
    button.textContent = `Show more (${left} left)`;
    button.hidden = left === 0;
  }
  fill(atFirst);
  return button;
}
