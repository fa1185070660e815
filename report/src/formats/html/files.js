// The sortable table of files.

const FILES_AT_FIRST = 20;

/** @type {(file: SourceFile) => number | null} */
const changeOf = (file) =>
  file.score === null || file.previous_score === null ? null : file.score - file.previous_score;

/**
 * The counts that the tables of files and of packages have.
 * @type {[name: string, isCounted: (mutant: Mutant) => boolean][]}
 */
const COUNTED = [
  ["Survived", ({ status }) => status === "survived"],
  ["Unreached", ({ status }) => status === "unreached"],
  ["Detected", ({ status }) => isDetected(status)],
];

/**
 * "12", or "3 of 12" if the filters leave some out.
 * @type {(some: Mutant[], isCounted: (mutant: Mutant) => boolean) => Child}
 */
function countCell(some, isCounted) {
  const counted = some.filter(isCounted);
  const fitting = counted.filter((mutant) => mutant.fits).length;
  return [fitting, fitting < counted.length && el("span", { className: "quiet" }, ` of ${counted.length}`)];
}

/** @type {(name: string, isCounted: (mutant: Mutant) => boolean) => Column} */
const countColumn = (name, isCounted) => ({
  name,
  direction: -1,
  value: (file) => file.mutants.filter((mutant) => mutant.fits && isCounted(mutant)).length,
  cell: (file) => countCell(file.mutants, isCounted),
});

/** `direction` is the order of the first click. A column that would be empty is left out. */
const COLUMNS = /** @type {(Column | false)[]} */ ([
  { name: "File", direction: 1, value: (file) => file.path, cell: (file) => el("a", { href: fileLink(file) }, file.path) },
  { name: "Score", direction: 1, value: (file) => file.score, cell: scoreBar },
  files.some((file) => changeLabel(file)) && { name: "Change", direction: 1, value: changeOf, cell: changeLabel },
  hasNew && countColumn("New", ({ change }) => change === "new"),
  ...COUNTED.map((column) => countColumn(...column)),
]).filter(Boolean).map((column) => ({ ...column, key: column.name.toLowerCase() }));

/**
 * The address holds a column's key, after `-` for descending order.
 * @type {() => SortOrder}
 */
function sortOrder() {
  const sort = address.get("sort") ?? "";
  const column = COLUMNS.find(({ key }) => key === sort.replace(/^-/, ""));
  return column ? { column, direction: sort.startsWith("-") ? -1 : 1 } : { column: COLUMNS[1], direction: 1 };
}

function fileSection() {
  const order = sortOrder();
  const rows = files
    .filter(isListed)
    .map((file) => /** @type {const} */ ([order.column.value(file), file]))
    .sort(([a], [b]) => (a === null || b === null
      ? Number(a === null) - Number(b === null)
      : order.direction * (Number(a > b) - Number(a < b))));
  if (rows.length === 0) return null;
  const body = el("tbody");
  const more = fillGradually("files", body, rows, FILES_AT_FIRST, ([, file]) =>
    el("tr", {}, COLUMNS.map(({ cell }) => el("td", {}, cell(file)))));
  const head = el("thead", {}, el("tr", {}, COLUMNS.map((column) => columnHead(column, order))));
  const table = el("table", {}, head, body);
  table.style.setProperty("--figures", String(COLUMNS.length - 1));
  return el("section", { id: "files" }, heading("Files", rows.length), table, more);
}

/** @type {(column: SortOrder["column"], order: SortOrder) => Child} */
function columnHead(column, order) {
  const isSorted = order.column === column;
  const next = isSorted ? -order.direction : column.direction;
  const onclick = () => changeSettings({ sort: (next < 0 ? "-" : "") + column.key });
  const sorted = order.direction > 0 ? "ascending" : "descending";
  return el("th", { scope: "col", ariaSort: isSorted ? sorted : null },
    el("button", { id: `sort-${column.key}`, type: "button", onclick }, column.name));
}

/** @type {(scored: Scored) => Child} */
function scoreBar({ score }) {
  const width = score ?? 0;
  const fill = el("span", { className: width >= 80 ? "passed" : width >= 60 ? "incomplete" : "failed" });
  fill.style.width = `${width}%`;
  return [percent(score), el("span", { className: "bar", ariaHidden: "true" }, fill)];
}

/** @type {(file: SourceFile) => Child} */
function changeLabel(file) {
  const points = changeOf(file);
  if (points === null || Math.abs(points) < 0.05) return "";
  const [className, sign] = points > 0 ? ["rise", "+"] : ["fall", "-"];
  return el("span", { className }, sign + Math.abs(points).toFixed(1));
}
