// The keyboard, and the moves that it shares with the panel's buttons.

/**
 * Selects the next or the previous mutant that the filters let through, across files.
 * @type {(direction: number) => void}
 */
function step(direction) {
  const from = cursor?.index ?? openView.firstIndex() - (direction > 0 ? 1 : 0);
  for (let distance = 1; distance <= mutants.length; distance++) {
    const mutant = /** @type {Mutant} */ (mutants.at((from + direction * distance) % mutants.length));
    if (!mutant.isShown) continue;
    // A whole walk is one history entry, so Back returns to where it began. It stays among the results.
    return go(link({ mutant: mutant.id, search: address.get("search") }), { replace: selected !== null });
  }
}

/** Closes the mutant, or else the file, or else the search. It goes back to the overview as that was left. */
function closeInnermost() {
  if (selected) go(fileLink(selected.file), { position: openView.position() });
  else if (openView.file) go(link({ search: leftOverview.search }));
  else if (filter.search) changeSettings({ search: null });
}

/** @type {Record<string, () => void>} */
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: () => hasNew && byId("new-only").click(),
  "/": () => {
    byId("search").focus();
    byId("search").select();
  },
  Escape: closeInnermost,
};

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const target = /** @type {Element} */ (event.target);
  if (event.key === "Tab") {
    const next = tabTarget(target, event.shiftKey);
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: isInView(next) });
  } else if (target.matches("#search, select")) {
    if (event.key !== "Escape") return;
    if (target.id === "search") changeSettings({ search: null });
    byId("view").focus();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
}
