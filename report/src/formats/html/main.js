// Draws what the address names, and connects the page's events.

/**
 * The overview, or a file's view. The first `show` sets it.
 * @type {View}
 */
let openView;
/**
 * The mutant in the panel.
 * @type {Mutant | null}
 */
let selected = null;
/**
 * The mutant that `j` and `k` go on from. It outlasts the panel.
 * @type {Mutant | null}
 */
let cursor = null;
/**
 * The settings that the view was drawn with, as a link.
 * @type {string | null}
 */
let drawnSettings = null;
/**
 * Where the reader left the overview, and with which search.
 * @type {{ position: ViewPosition, search: string | null }}
 */
let leftOverview = { position: 0, search: null };

/**
 * Brings the page up to the address. With no `position`, the view scrolls to what the address names.
 * @type {(position?: ViewPosition) => void}
 */
function show(position) {
  const place = addressedPlace();
  const focused = document.activeElement?.id ?? "";
  const [settings, search] = [fragment(valuesOf(SETTINGS)), address.get("search")];
  const [settingsChanged, viewChanged] = [settings !== drawnSettings, place.file !== openView?.file];
  const [before, mutantChanged] = [selected, place.mutant !== selected];
  if (openView && !openView.file) leftOverview.position = openView.position();
  const isAsLeft = search === leftOverview.search && (viewChanged || !settingsChanged);
  if (!place.file) leftOverview = { position: isAsLeft ? leftOverview.position : 0, search };
  drawnSettings = settings;
  selected = place.mutant;
  cursor = selected ?? (place.file && (viewChanged || place.line) ? null : cursor);

  if (settingsChanged) applyFilters();
  // On a phone, the unfolded filters would leave the source no room.
  if (viewChanged || mutantChanged) byId("unfold").ariaExpanded = "false";
  if (viewChanged) replaceView(place.file);
  if (viewChanged || settingsChanged) openView.refresh();
  openView.select(selected, place.line);
  drawFrame(place);
  if (mutantChanged || settingsChanged) drawPanel(mutantChanged);
  // Last, since the notice and the panel change the size of the pane.
  openView.scrollTo(position ?? (place.file ? null : leftOverview.position));
  moveFocus(focused, before, viewChanged);
}

/** @type {(file: SourceFile | null) => void} */
function replaceView(file) {
  openView?.close();
  openView = file ? sourceView(file) : overview();
  byId("view").replaceChildren(openView.element);
  byId("view").scrollTop = 0;
}

/** @type {(place: Place) => void} */
function drawFrame(place) {
  document.title = [place.file?.path, report.project, report.headline, "Mutation report"].filter(Boolean).join(" · ");
  document.body.classList.toggle("in-file", place.file !== null);
  document.documentElement.style.colorScheme = chosenTheme() ?? "";
  drawNotice(place);
}

/** @type {(mutantChanged: boolean) => void} */
function drawPanel(mutantChanged) {
  const panel = byId("detail");
  const scrolled = mutantChanged ? 0 : panel.scrollTop;
  panel.hidden = !selected;
  panel.replaceChildren(selected ? detail(selected) : "");
  panel.scrollTop = scrolled;
}

const chosenTheme = () => ["light", "dark"].find((theme) => theme === address.get("theme"));

function toggleTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  changeSettings({ theme: (chosenTheme() ?? preferred) === "dark" ? "light" : "dark" });
}

/**
 * Follows a link in the page itself, so that the position is saved first.
 * @type {(event: MouseEvent) => void}
 */
function onClick(event) {
  const anchor = /** @type {Element} */ (event.target).closest("a");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  noteExit(anchor);
  go(anchor.getAttribute("href") ?? "#");
}

byId("score").textContent = percent(report.summary.score);
byId("project").textContent = report.project;
Object.assign(byId("headline"), { textContent: report.headline, className: report.outcome });
setUpFilters();
showHistoryEntry();

byId("theme").onclick = toggleTheme;
byId("view").onscroll = saveSoon;
document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
// A click outside a link may have lengthened a list.
document.addEventListener("click", saveSoon);
window.addEventListener("popstate", showHistoryEntry);
window.addEventListener("beforeunload", save);
