// The strip under the filters. It says why a link or a search does not show what it names, and has
// the results of a search while a file is open.

const LINKS_IN_NOTICE = 5;

/** @type {(place: Place) => void} */
function drawNotice(place) {
  const notices = [idNotice(place), fileNotice(place), folderNotice(), lineNotice(), untickedNotice()].filter(Boolean);
  const results = place.file && filter.search ? resultList() : [];
  byId("notice").replaceChildren(...results, ...notices.map((notice) => el("p", {}, notice)));
}

/**
 * The first few items, with commas between them.
 * @type {<T>(items: T[], draw: (item: T) => Child) => Child}
 */
function someOf(items, draw) {
  const drawn = items.slice(0, LINKS_IN_NOTICE).map((item, at) => [at > 0 && ", ", draw(item)]);
  return [drawn, items.length > LINKS_IN_NOTICE && ", …"];
}

/** @type {(place: Place) => Child} */
function idNotice({ id, candidates, mutant }) {
  if (!id || mutant) return null;
  const code = el("code", {}, id);
  if (candidates.length === 0) {
    return ["No mutant in this report has the id ", code, ". The link may be from a run on other code."];
  }
  return [`${candidates.length} ids start with `, code, ": ",
    someOf(candidates, (candidate) => el("a", { href: mutantLink(candidate) }, candidate.id))];
}

/** @type {(place: Place) => Child} */
function fileNotice({ file, line }) {
  const path = address.get("file");
  if (path && !file) return ["This report has no mutant in ", el("code", {}, path), "."];
  if (!file || line === null) return null;
  const lines = file.lineStarts.length;
  return line > lines && `There is no line ${line}: the file has ${count(lines, "line")}.`;
}

function folderNotice() {
  return filter.folder
    && ["Only ", el("code", {}, `${filter.folder}/`), ". ", el("a", { href: settingsLink({ folder: null }) }, "All folders")];
}

function resultList() {
  const results = searchResults();
  if (results.length === 0) {
    return filter.unticked.length > 0 || lineNotice() ? [] : [el("p", {}, "No mutant matches the search.")];
  }
  const here = results.filter(({ file }) => file === openView.file).length;
  return [
    el("p", {}, `${count(results.length, "result")}, ${here} in this file. `,
      el("a", { href: link({ search: address.get("search") }) }, "List all")),
    el("ol", { id: "results" }, results.slice(0, LINKS_IN_NOTICE).map((mutant) => el("li", {},
      el("a", { href: mutantLink(mutant) },
        el("span", { className: "quiet" }, `${mutant.file.path.split("/").at(-1)}:${mutant.line} `), prose(mutant.description))))),
  ];
}

function lineNotice() {
  const { line, files } = filter.search ?? {};
  if (!line || !files || files.size === 0) return null;
  return ["Go to ", someOf([...files], (file) => el("a", { href: lineLink(file, line) }, `${file.path}:${line}`))];
}

function untickedNotice() {
  if (filter.unticked.length === 0 || mutants.some((mutant) => mutant.isShown)) return null;
  const statuses = [...new Set(filter.unticked.map((mutant) => mutant.status))];
  const href = settingsLink({ status: statusSetting([...filter.statuses, ...statuses]) });
  return [`The status filter hides ${count(filter.unticked.length, "result")}. `,
    el("a", { href }, `Show ${statuses.map(statusName).join(", ")}`)];
}
