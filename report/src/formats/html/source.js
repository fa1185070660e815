// The view of one file: its source, with its mutants marked in place.

/**
 * Its position is the row at the top of the pane, and that row's offset from the top in pixels.
 * @type {(file: SourceFile) => View<RowPosition>}
 */
function sourceView(file) {
  prepare(file);
  const view = byId("view");
  /** @type {Map<number, Mutant[]>} */
  const mutantsByRow = new Map();
  for (const mutant of file.mutants) {
    if (!mutantsByRow.has(mutant.row)) mutantsByRow.set(mutant.row, []);
    mutantsByRow.get(mutant.row)?.push(mutant);
  }
  const lastRow = file.lineStarts.length - 1;
  /** @type {Mutant | null} */
  let selection = null;
  /**
   * The row that the address names: its mutant's, or else its `line`.
   * @type {number | null}
   */
  let targetRow = null;

  const crumbs = el("nav", { className: "crumbs" });
  const blocks = lineBlocks(file, (row) => {
    const shown = (mutantsByRow.get(row) ?? []).filter((mutant) => mutant.isShown || mutant === selection);
    const line = sourceLine(file, row, shown, selection);
    line.classList.toggle("target", row === targetRow);
    return line;
  });
  const top = () => crumbs.getBoundingClientRect().bottom;
  const topRow = () => blocks.rowAt(top() + 1);
  /** @type {(row: number) => number} */
  const offsetOf = (row) => blocks.line(row).getBoundingClientRect().top - top();

  /** @type {(row: number, offset: number) => void} */
  function putRow(row, offset) {
    const distance = offsetOf(row) - offset;
    view.scrollTop += distance;
  }

  /** @type {(row: number) => void} */
  function reveal(row) {
    const line = blocks.line(row);
    if (isInView(line, crumbs.offsetHeight)) return;
    const room = view.clientHeight - crumbs.offsetHeight - line.offsetHeight;
    putRow(row, Math.max(room / 3, 0));
    if (room < 0) line.querySelector(".selected")?.scrollIntoView({ block: "center" });
  }

  return {
    file,
    element: el("div", {}, crumbs, el("div", { className: "source" }, blocks.elements)),
    refresh() {
      crumbs.replaceChildren(...crumbsOf(file));
      blocks.refresh();
    },
    select(mutant, line) {
      if (mutant && mutant === selection) return;
      const before = targetRow;
      selection = mutant;
      targetRow = mutant?.row ?? (line && Math.min(line - 1, lastRow));
      for (const row of [before, targetRow].filter((row) => row !== null)) blocks.redraw(row);
    },
    position() {
      const row = topRow();
      return [row, offsetOf(row)];
    },
    /** With no position: to the target, or else to the first mutant on show, a survivor if there is one. */
    scrollTo(position) {
      if (position) return putRow(Math.min(position[0], lastRow), position[1]);
      const shown = shownAmong(file.mutants);
      reveal(targetRow ?? (shown.find(({ status }) => isSurvivor(status)) ?? shown[0])?.row ?? 0);
    },
    revealStatus(status) {
      const from = topRow();
      const rows = shownAmong(file.mutants).filter((mutant) => mutant.status === status).map(({ row }) => row);
      if (rows.length > 0) reveal(rows.find((row) => row >= from) ?? rows[0]);
    },
    /** The index of the first mutant from the target line on, or else from the top of the pane on. */
    firstIndex() {
      const from = targetRow ?? topRow();
      return file.mutants.find(({ row }) => row >= from)?.index ?? (file.mutants.at(-1)?.index ?? -1) + 1;
    },
    close: blocks.close,
  };
}

/**
 * The way back, the path, and how many mutants of each ticked status the file has.
 * @type {(file: SourceFile) => HTMLElement[]}
 */
function crumbsOf(file) {
  const counts = filter.statuses.map((status) =>
    [" · ", countCell(file.mutants, (mutant) => mutant.status === status), ` ${statusName(status)}`]);
  return [
    el("span", {}, el("a", { href: link({}) }, "All files"), " / ", el("strong", {}, file.path)),
    el("span", { className: "quiet" }, percent(file.score), " ", changeLabel(file), counts),
  ];
}
