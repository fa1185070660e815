// The header, the filters and the keys. The address's fragment says what is on show.

/** The open file's view, or null on the overview. */
let openView = null;
let selected = null;

function show({ redraw = false } = {}) {
  const address = new URLSearchParams(location.hash.slice(1));
  selected = mutantsById.get(address.get("mutant")) ?? null;
  const file = selected?.file ?? files.find(({ path }) => path === address.get("file"));
  const view = byId("view");
  const moved = file !== openView?.file;
  if (redraw || moved) {
    const scrolled = view.scrollTop;
    openView?.close();
    openView = file ? sourceView(file) : null;
    view.replaceChildren(openView?.element ?? overview());
    view.scrollTop = moved ? 0 : scrolled;
  }
  const focused = document.activeElement.id;
  byId("detail").hidden = !selected;
  byId("detail").replaceChildren(selected ? detail(selected, step) : "");
  if (focused) byId(focused)?.focus({ preventScroll: true });
  openView?.select(selected);
  if (document.activeElement === document.body) view.focus();
}

/** Selects the next or the previous mutant that the filters let through, across files. */
function step(direction) {
  const first = openView?.file.mutants[0]?.index ?? 0;
  const from = selected?.index ?? (direction > 0 ? first - 1 : first);
  for (let distance = 1; distance <= mutants.length; distance++) {
    const mutant = mutants.at((from + direction * distance) % mutants.length);
    if (matches(mutant)) {
      location.replace(mutantLink(mutant));
      return show();
    }
  }
}

function applyFilters() {
  const checked = byId("statuses").querySelectorAll(":checked");
  filter.statuses = new Set([...checked].map((box) => box.value));
  filter.operator = byId("operator").value;
  filter.newOnly = byId("new-only").checked;
  filter.search = byId("search").value.trim().toLowerCase();
  byId("matching").value = `${mutants.filter(matches).length} of ${mutants.length} mutants`;
  show({ redraw: true });
}

function drawHeader() {
  const { summary, run } = report;
  document.title = `${report.headline} · Mutation report`;
  byId("score").textContent = percent(summary.score);
  Object.assign(byId("headline"), { textContent: report.headline, className: report.outcome });
  byId("sentences").append(...prose(report.sentences.join(" ")));
  byId("evidence").textContent = [
    run.tool, run.toolchain, run.commit?.slice(0, 12), run.started,
    run.seconds > 0 && `${run.seconds.toFixed(1)} s`,
  ].filter(Boolean).join(" · ");

  const present = STATUSES.filter((status) => summary.counts[status]);
  for (const status of present) {
    const checked = isSurvivor(status) || !present.some(isSurvivor);
    byId("statuses").append(el("label", { className: "chip" },
      el("input", { type: "checkbox", value: status, checked }),
      statusLabel(status), String(summary.counts[status])));
  }
  for (const operator of [...new Set(mutants.map((mutant) => mutant.operator))].sort()) {
    byId("operator").append(el("option", { value: operator }, operator));
  }
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: () => byId("new-only").click(),
  "/": () => byId("search").focus(),
  Escape: () => { location.hash = selected ? fileLink(selected.file) : ""; },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("#search, select")) {
    if (event.key === "Escape") byId("view").focus();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
};
byId("filters").oninput = applyFilters;
byId("filters").onsubmit = (event) => event.preventDefault();
window.onhashchange = () => show();

drawHeader();
applyFilters();
