// A file's source, with its mutants marked in place.

/** Lines are drawn in blocks of this many, as they come near the screen. */
const BLOCK_LINES = 100;
const LINE_PIXELS = 21;

/** Works out a file's lines and colours, and its mutants' offsets in UTF-16 units, once. */
function prepare(file) {
  if (file.lineStarts) return;
  const { source } = file;
  file.colours = colours(source);
  file.lineStarts = [source.startsWith("\ufeff") ? 1 : 0];
  const unitOfByte = new Uint32Array(source.length * 3 + 1);
  let [byte, unit] = [0, 0];
  for (const character of source) {
    const point = character.codePointAt(0);
    byte += point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    unit += character.length;
    unitOfByte[byte] = unit;
    if (character === "\n" && unit < source.length) file.lineStarts.push(unit);
  }
  for (const mutant of file.mutants) {
    const fits = mutant.strayOriginal === null;
    [mutant.from, mutant.to] = fits ? [unitOfByte[mutant.start], unitOfByte[mutant.end]] : [0, 0];
    mutant.row = Math.min(Math.max(mutant.line, 1), file.lineStarts.length) - 1;
  }
}

/** The view of a file, and a function that moves the selection within it. */
function sourceView(file) {
  prepare(file);
  let selected = null;
  const rows = new Map();
  for (const mutant of file.mutants) {
    if (!rows.has(mutant.row)) rows.set(mutant.row, []);
    rows.get(mutant.row).push(mutant);
  }
  const line = (row) => {
    const shown = (rows.get(row) ?? []).filter((mutant) => mutant === selected || matches(mutant));
    return sourceLine(file, row, shown, selected);
  };

  const blocks = [];
  const rowsIn = (at) => Math.min(BLOCK_LINES, file.lineStarts.length - at * BLOCK_LINES);
  const draw = (at) => {
    const lines = Array.from({ length: rowsIn(at) }, (_, row) => line(at * BLOCK_LINES + row));
    blocks[at].replaceChildren(...lines);
    blocks[at].style.height = "";
  };
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && !target.firstChild) draw(blocks.indexOf(target));
    }
  }, { root: byId("view"), rootMargin: "1000px" });
  for (let at = 0; rowsIn(at) > 0; at++) {
    blocks.push(el("div"));
    blocks[at].style.height = `${rowsIn(at) * LINE_PIXELS}px`;
    watcher.observe(blocks[at]);
  }

  function select(mutant) {
    const touched = [selected, mutant].filter(Boolean);
    selected = mutant;
    for (const at of new Set(touched.map(({ row }) => Math.floor(row / BLOCK_LINES)))) draw(at);
    const pin = document.querySelector(".pin[aria-current]");
    if (!pin) return;
    const [box, view] = [pin.getBoundingClientRect(), byId("view").getBoundingClientRect()];
    if (box.top < view.top + 60 || box.bottom > view.bottom - 20) pin.scrollIntoView({ block: "center" });
    // Redrawing dropped the focus if a pin had it; the keyboard goes on from here.
    if (document.activeElement === document.body) pin.focus({ preventScroll: true });
  }

  const crumbs = el("nav", { className: "crumbs" },
    el("a", { href: "#" }, "All files"), " / ", el("strong", {}, file.path), " ",
    el("span", { className: "quiet" }, percent(file.score)), " ", changeLabel(file));
  const element = el("div", {}, crumbs, el("div", { className: "source" }, blocks));
  return { file, element, select, close: () => watcher.disconnect() };
}

function sourceLine(file, row, shown, selected) {
  const { source, colours, lineStarts } = file;
  const start = lineStarts[row];
  const end = start + source.slice(start, lineStarts[row + 1]).replace(/\r?\n$/, "").length;

  // Where mutants overlap, the selected one shows, or else the most urgent and narrowest.
  const urgency = (mutant) => (mutant === selected ? -1 : STATUSES.indexOf(mutant.status));
  const layers = [...shown].sort((a, b) => urgency(b) - urgency(a) || (b.to - b.from) - (a.to - a.from));
  const owners = new Array(end - start).fill(null);
  for (const mutant of layers) {
    owners.fill(mutant, Math.max(mutant.from - start, 0), Math.max(mutant.to - start, 0));
  }

  const text = el("span", { className: "text" });
  for (let from = start, to = start; from < end; from = to) {
    const owner = owners[from - start];
    while (to < end && colours[to] === colours[from] && owners[to - start] === owner) to++;
    const piece = el("span", { className: TOKEN_KINDS[colours[from] - 1] ?? "" }, source.slice(from, to));
    if (owner) {
      piece.classList.add("marked", owner.status);
      piece.classList.toggle("selected", owner === selected);
      piece.onclick = () => { location.hash = mutantLink(owner); };
    }
    text.append(piece);
  }
  for (const mutant of shown) text.append(pin(mutant, mutant === selected));

  const missed = STATUSES.filter(isSurvivor).find((status) => shown.some((m) => m.status === status));
  return el("div", { className: missed ? `line missed ${missed}` : "line" },
    el("span", { className: "number" }, row + 1), text);
}

function pin(mutant, isSelected) {
  const isNew = mutant.change === "new";
  const label = `${isNew ? "new, " : ""}${statusName(mutant.status)}: ${mutant.description}`;
  return el("a", {
    className: `pin ${mutant.status}${isNew ? " is-new" : ""}`,
    href: mutantLink(mutant),
    title: label,
    ariaLabel: label,
    ariaCurrent: isSelected ? "true" : null,
  }, SIGNS[mutant.status], isNew && " new");
}
