// The keyboard, and the moves that it shares with the panel's buttons.

/** Selects the next or the previous mutant that the filters let through, across files. */
function step(direction) {
  const from = cursor?.index ?? openView.firstIndex() - (direction > 0 ? 1 : 0);
  for (let distance = 1; distance <= mutants.length; distance++) {
    const mutant = mutants.at((from + direction * distance) % mutants.length);
    // A whole walk is one history entry, so Back returns to where it began.
    if (mutant.isShown) return go(mutantLink(mutant), { replace: selected !== null });
  }
}

/** Closes the mutant, or else the file, or else the search. */
function closeInnermost() {
  if (selected) go(fileLink(selected.file), { position: openView.position() });
  else if (openView.file) go(link({}));
  else if (filter.search) changeSettings({ search: null });
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: () => byId("new-only").click(),
  "/": () => {
    byId("search").focus();
    byId("search").select();
  },
  Escape: closeInnermost,
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("#search, select")) {
    if (event.key !== "Escape") return;
    if (event.target.id === "search") changeSettings({ search: null });
    byId("view").focus();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
}
