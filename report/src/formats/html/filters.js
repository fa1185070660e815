// The filters: read from the address, applied to the mutants, and shown in the form.

const DEFAULT_STATUSES =
  presentStatuses.some(isSurvivor) ? presentStatuses.filter(isSurvivor) : presentStatuses;
const operators = [...new Set(mutants.map((mutant) => mutant.operator))].sort();

/**
 * `unticked` holds the mutants that the search finds, and that only their status hides.
 * @type {Filter}
 */
const filter = {
  statuses: [], operator: "", owner: "", folder: "", newOnly: false, suggestedOnly: false, search: null, unticked: [],
};

/** Sets each mutant's `fits`, by all filters but the status, and its `isShown`, by all. */
function applyFilters() {
  const ticked = address.get("status")?.split(",") ?? DEFAULT_STATUSES;
  const statuses = presentStatuses.filter((status) => ticked.includes(status));
  const operator = operators.find((name) => name === address.get("operator")) ?? "";
  const owner = packages.find(({ name }) => name === address.get("package"))?.name ?? "";
  const folder = address.get("folder")?.replace(/\/$/, "") ?? "";
  const newOnly = hasNew && address.get("new") === "1";
  const suggestedOnly = hasSuggestions && address.get("suggested") === "1";
  const search = parseSearch(address.get("search") ?? "");
  for (const file of files) {
    const isWithin = (!owner || file.owner === owner) && (!folder || file.path.startsWith(`${folder}/`));
    for (const mutant of file.mutants) {
      mutant.fits = isWithin
        && (!operator || mutant.operator === operator)
        && (!newOnly || mutant.change === "new")
        && (!suggestedOnly || mutant.suggested !== null)
        && (!search || isFound(mutant, search));
      mutant.isShown = mutant.fits && statuses.includes(mutant.status);
    }
  }
  const unticked = search ? mutants.filter((mutant) => mutant.fits && !mutant.isShown) : [];
  Object.assign(filter, { statuses, operator, owner, folder, newOnly, suggestedOnly, search, unticked });
  drawFilters();
}

/** Whether any filter but the status is on. */
const isNarrowed = () =>
  Boolean(filter.operator || filter.owner || filter.folder || filter.newOnly || filter.suggestedOnly || filter.search);
const hasOwnStatuses = () => statusSetting(filter.statuses) !== null;
/**
 * The statuses that the page starts on hide no file: one with no survivor still has a score to show.
 * @type {(file: SourceFile) => boolean}
 */
const isListed = (file) => file.mutants.some(hasOwnStatuses() ? (mutant) => mutant.isShown : (mutant) => mutant.fits);
/** @type {(some: Mutant[]) => Mutant[]} */
const shownAmong = (some) => some.filter((mutant) => mutant.isShown);

/**
 * The value of `status` in the address, which the default leaves out.
 * @type {(statuses: string[]) => string | null}
 */
function statusSetting(statuses) {
  const setting = presentStatuses.filter((status) => statuses.includes(status)).join();
  return setting === DEFAULT_STATUSES.join() ? null : setting || "none";
}

function drawFilters() {
  const fitting = mutants.filter((mutant) => mutant.fits);
  const shown = shownAmong(fitting).length;
  for (const box of byId("statuses").querySelectorAll("input")) {
    box.checked = filter.statuses.includes(/** @type {Status} */ (box.value));
    box.parentElement?.lastElementChild?.replaceChildren(String(fitting.filter(({ status }) => status === box.value).length));
  }
  byId("operator").value = filter.operator;
  byId("package").value = filter.owner;
  byId("new-only").checked = filter.newOnly;
  byId("suggested-only").checked = filter.suggestedOnly;
  byId("reset").hidden = !isNarrowed() && !hasOwnStatuses();
  const search = address.get("search") ?? "";
  if (byId("search").value !== search) byId("search").value = search;
  const scored = scoredCount < mutants.length ? ` (${scoredCount} scored)` : "";
  byId("matching").value = `${shown} of ${count(mutants.length, "mutant")}${scored}`;
  byId("shown").textContent = `${shown} shown`;
}

/** @type {(event: { target: HTMLInputElement }) => void} */
function toggleStatus({ target: { value: status, checked } }) {
  const others = filter.statuses.filter((other) => other !== status);
  changeSettings({ status: statusSetting(checked ? [...others, status] : others) });
  if (checked) openView.revealStatus(/** @type {Status} */ (status));
}

function setUpFilters() {
  for (const status of presentStatuses) {
    byId("statuses").append(el("label", { className: "chip" },
      el("input", { type: "checkbox", value: status, onchange: toggleStatus }),
      statusLabel(status), el("span")));
  }
  byId("operator").append(...operators.map((name) => el("option", { value: name }, name)));
  byId("package").append(...packages.map(({ name }) => el("option", { value: name }, name)));
  byId("package").hidden = !isWorkspace;
  byId("new-chip").hidden = byId("new-key").hidden = !hasNew;
  byId("suggested-chip").hidden = !hasSuggestions;
  // The results of a narrower filter are at the top of the overview.
  /** @type {(changes: Values) => void} */
  const narrow = (changes) =>
    go(settingsLink(changes), { replace: true, position: openView.file ? openView.position() : 0 });
  byId("operator").onchange = ({ target }) => narrow({ operator: target.value });
  byId("package").onchange = ({ target }) => narrow({ package: target.value, folder: null });
  byId("suggested-only").onchange = ({ target }) => narrow({ suggested: target.checked && 1 });
  byId("reset").onclick = () => narrow(Object.fromEntries(FILTERS.map((key) => [key, null])));
  byId("new-only").onchange = ({ target }) => narrow({ new: target.checked && 1 });
  byId("search").oninput = ({ target }) => narrow({ search: target.value });
  byId("filters").onsubmit = openSearchResult;
  byId("unfold").onclick = ({ currentTarget: button }) => {
    button.ariaExpanded = String(button.ariaExpanded !== "true");
  };
}
