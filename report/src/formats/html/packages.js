// The table of a workspace's packages.

const PACKAGES_AT_FIRST = 20;

function packageSection() {
  const listed = new Set(files.filter(isListed).map(({ owner }) => owner));
  const rows = packages.filter(({ name }) => listed.has(name))
    .sort((a, b) => (a.score ?? Infinity) - (b.score ?? Infinity) || 0);
  if (!isWorkspace || rows.length === 0) return null;
  const body = el("tbody");
  const more = fillGradually("packages", body, rows, PACKAGES_AT_FIRST, (row) => el("tr", {},
    el("td", {}, el("a", { href: link({ package: row.name, folder: null }) }, row.name)),
    el("td", {}, scoreBar(row)),
    COUNTED.map(([, isCounted]) => el("td", {}, countCell(row.mutants, isCounted)))));
  const names = ["Package", "Score", ...COUNTED.map(([name]) => name)];
  const head = el("thead", {}, el("tr", {}, names.map((name) => el("th", { scope: "col" }, name))));
  const table = el("table", {}, head, body);
  table.style.setProperty("--figures", String(names.length - 1));
  return el("section", { id: "packages" }, heading("Packages", rows.length), table, more);
}
