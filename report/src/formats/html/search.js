// The search: what it finds, in which order, and what Enter opens.

/**
 * A search that ends in `:LINE` or `:LINE:COLUMN` names a place.
 * @type {(typed: string) => Search | null}
 */
function parseSearch(typed) {
  const whole = typed.trim().toLowerCase();
  if (!whole) return null;
  const [, path, line] = whole.match(/^(.*?[^:]):(\d+)(?::\d+)?:?$/) ?? [];
  const text = path ?? whole.replace(/(?<=\.rs):$/, "");
  // A pasted path may start above the workspace root.
  /** @type {(candidate: string) => boolean} */
  const fits = (candidate) => candidate.includes(text) || text.endsWith(`/${candidate}`);
  const found = new Set(files.filter((file) => fits(file.path.toLowerCase())));
  return { text, line: line ? Number(line) : null, files: found };
}

/** @type {(mutant: Mutant, search: Search) => boolean} */
function isFound(mutant, { text, line, files }) {
  if (line !== null) return mutant.line === line && files.has(mutant.file);
  return files.has(mutant.file) || mutant.id.startsWith(text) || mutant.func.toLowerCase().includes(text);
}

/** The mutants on show, in the order of the overview's lists. Those of the open file come first. */
function searchResults() {
  const others = filter.statuses.filter((status) => !isSurvivor(status));
  const all = shownAmong([
    ...findings.flatMap((finding) => finding.mutants),
    ...others.flatMap((status) => mutants.filter((mutant) => mutant.status === status)),
  ]);
  return [...all.filter(({ file }) => file === openView.file), ...all.filter(({ file }) => file !== openView.file)];
}

/**
 * Enter opens the top result, or else the line that the search names, or else what only its status hides.
 * @type {(event: Event) => void}
 */
function openSearchResult(event) {
  event.preventDefault();
  if (!filter.search) return;
  const { line, files } = filter.search;
  const [top] = searchResults();
  const topLink = byId("view").querySelector("a");
  if (topLink) noteExit(topLink);
  if (top) go(mutantLink(top));
  else if (line !== null && files.size > 0) go(lineLink([...files][0], line));
  else if (filter.unticked.length > 0) go(mutantLink(filter.unticked[0]));
  else return;
  (selected ? byId("detail") : byId("view")).focus({ preventScroll: true });
}

/**
 * A link to a line that a search named, or to its first mutant on show.
 * @type {(file: SourceFile, line: number) => string}
 */
function lineLink(file, line) {
  const first = file.mutants.find((mutant) => mutant.isShown && mutant.line === line);
  return first ? mutantLink(first) : fileLink(file, line);
}
