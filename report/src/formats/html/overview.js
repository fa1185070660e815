// The first view: the summary, the picture, the lists of what is no mutant, the findings and the tables.

const ITEMS_AT_FIRST = 5;

/**
 * Has the same members as `sourceView`. Its position is the scroll offset.
 * @type {() => View<number>}
 */
function overview() {
  const view = byId("view");
  const element = el("div", { className: "overview" });
  /** @type {ReturnType<typeof mapSection>} */
  let map = null;
  const redraw = () => map?.draw();
  window.addEventListener("resize", redraw);
  return {
    file: null,
    element,
    refresh() {
      // A search has its results on the first screen.
      map = filter.search ? null : mapSection();
      element.replaceChildren(...overviewSections(map?.element));
      redraw();
    },
    select() {},
    position: () => view.scrollTop,
    scrollTo(position) { view.scrollTop = position ?? 0; },
    revealStatus(status) {
      const section = byId(isSurvivor(status) ? "findings" : `status-${status}`);
      if (!section) return;
      const isNearTop = section.getBoundingClientRect().top < view.getBoundingClientRect().bottom - 150;
      if (!(isNearTop && isInView(section.children[0]))) section.scrollIntoView();
    },
    firstIndex: () => 0,
    close: () => window.removeEventListener("resize", redraw),
  };
}

/** @type {(map?: HTMLElement) => HTMLElement[]} */
function overviewSections(map) {
  const others = filter.statuses.filter((status) => !isSurvivor(status));
  const lists = [findingSection(), ...others.map(statusSection)].filter(Boolean);
  const isEmpty = lists.length === 0 && mutants.length > 0;
  const remarks = report.lists.map(listSection);
  return [
    ...(filter.search ? [] : [summary(), map, ...remarks.slice(0, report.urgent_lists)]),
    ...lists,
    isEmpty && el("h2", { className: "quiet" }, "No mutant matches the filters."),
    packageSection(),
    fileSection(),
    ...remarks.slice(filter.search ? 0 : report.urgent_lists),
    evidence(),
  ].filter(Boolean);
}

/** @type {(name: string, length: number) => HTMLElement} */
const heading = (name, length) => el("h2", {}, name, " ", el("span", { className: "quiet" }, length));

function summary() {
  const totals = scoredCount < mutants.length
    && `The score counts ${scoredCount} of the ${count(mutants.length, "mutant")}: `
      + "only those that were killed, timed out, survived or were unreached.";
  return el("section", { id: "summary" },
    el("p", {}, isNarrowed() && "The whole report: ", prose(report.sentences.join(" "))),
    isNarrowed() ? el("p", {}, filteredScore()) : totals && el("p", { className: "quiet totals" }, totals));
}

function filteredScore() {
  const scored = mutants.filter((mutant) => mutant.fits && isScored(mutant.status));
  const detected = scored.filter(({ status }) => isDetected(status)).length;
  const score = scored.length > 0 ? `Score ${percent((100 * detected) / scored.length)}: ` : "";
  return `Within the filters: ${score}${detected} of ${count(scored.length, "mutant")} detected.`;
}

/** @type {(list: List, at: number) => HTMLElement | null} */
function listSection([name, all], at) {
  const items = all.filter(itemFits);
  if (items.length === 0) return null;
  const list = el("ul");
  const more = fillGradually(name, list, items, ITEMS_AT_FIRST, listItem);
  return el("section", { id: `list-${at}`, className: "list" }, heading(name, items.length), list, more);
}

/**
 * An item goes with its mutant, or else with its file. One that has no place is about the whole run.
 * @type {(item: ListItem) => boolean}
 */
function itemFits({ text, mutant: id, place }) {
  if (!isNarrowed() || (filter.search && text.toLowerCase().includes(filter.search.text))) return true;
  if (!place) return !filter.search;
  return mutantsById.get(id)?.fits ?? filesByPath.get(place[0])?.mutants.some((mutant) => mutant.fits) ?? false;
}

/** @type {(item: ListItem) => HTMLElement} */
function listItem({ text, mutant: id, place }) {
  const [path, line] = place ?? [];
  const [mutant, file] = [mutantsById.get(id), filesByPath.get(path)];
  const href = mutant ? mutantLink(mutant) : file && fileLink(file, line);
  return el("li", {}, href ? el("a", { href }, prose(text)) : prose(text));
}

function evidence() {
  const { tool, toolchain, commit, started, seconds } = report.run;
  const facts = [tool, toolchain, commit?.slice(0, 12), started, seconds > 0 && `${seconds.toFixed(1)} s`];
  return el("p", { id: "evidence", className: "quiet" }, facts.filter(Boolean).join(" · "));
}
