// A mutant's edit, short enough that both of its sides are in view.

/** A longer side shows its first and last lines, and a button for the rest. */
const DIFF_LINES = 3;
/** Characters shown of what stands before the edit on its line, and after it. */
const DIFF_CONTEXT = 80;

/** @type {(mutant: Mutant) => Child} */
function diff(mutant) {
  const { source, lineStarts } = mutant.file;
  const fits = mutant.strayOriginal === null;
  const head = fits ? source.slice(lineStarts[mutant.row], mutant.from) : "";
  const lineEnd = source.indexOf("\n", mutant.to);
  const tail = fits ? source.slice(mutant.to, lineEnd < 0 ? undefined : lineEnd).trimEnd() : "";
  // The panel is narrow, so the indentation that all lines share goes.
  const indent = head.match(/^\s*/)?.[0] ?? "";
  /** @type {(line: string) => string} */
  const dedent = (line) => (line.startsWith(indent) ? line.slice(indent.length) : line);
  const before = dedent(head).length > DIFF_CONTEXT ? `…${head.slice(-DIFF_CONTEXT)}` : dedent(head);
  const after = tail.length > DIFF_CONTEXT ? `${tail.slice(0, DIFF_CONTEXT)}…` : tail;
  /** @type {(tag: "del" | "ins", sign: string, changed: string) => Child} */
  const side = (tag, sign, changed) => folded(changed.split(/\r?\n/).map((line, at, lines) =>
    el(tag, {}, `${sign} `, at === 0 && before, el("b", {}, at ? dedent(line) : line),
      at === lines.length - 1 && after)));
  const leavesCode = (before + mutant.replacement + after).trim() !== "";
  return el("pre", { className: "diff" },
    side("del", "-", mutant.strayOriginal ?? source.slice(mutant.from, mutant.to)),
    leavesCode && side("ins", "+", mutant.replacement));
}

/** @type {(rows: HTMLElement[]) => Child} */
function folded(rows) {
  if (rows.length <= DIFF_LINES) return rows;
  const middle = rows.slice(1, -1);
  const button = el("button", { type: "button" }, `… ${middle.length} more lines`);
  button.onclick = () => {
    byId("detail").focus({ preventScroll: true });
    button.replaceWith(...middle);
  };
  return [rows[0], button, rows.at(-1)];
}
