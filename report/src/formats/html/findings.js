// The overview's lists of mutants: the findings in order of rank, and one list for each other status.

const FINDINGS_AT_FIRST = 10;
const OTHERS_AT_FIRST = 10;

function findingSection() {
  const rows = findings
    .map((finding) => ({ finding, shown: shownAmong(finding.mutants) }))
    .filter(({ shown }) => shown.length > 0);
  if (rows.length === 0) return null;
  const survivors = rows.reduce((sum, { shown }) => sum + shown.length, 0);
  const list = el("ol", { className: "findings" });
  const more = fillGradually("findings", list, rows, FINDINGS_AT_FIRST, ({ finding, shown }) =>
    mutantRow(shown, shown.length === finding.mutants.length ? finding.title : undefined));
  const grouping = survivors > rows.length
    && `${survivors} survivors, grouped where one test is likely to kill several. `;
  return el("section", { id: "findings" },
    heading("Findings", rows.length),
    el("p", { className: "quiet" }, grouping, "Most worth a test first."), list, more);
}

/** @type {(status: Status) => HTMLElement | null} */
function statusSection(status) {
  const rows = mutants.filter((mutant) => mutant.isShown && mutant.status === status);
  if (rows.length === 0) return null;
  const list = el("ol", { className: "findings" });
  const more = fillGradually(status, list, rows, OTHERS_AT_FIRST, (mutant) => mutantRow([mutant]));
  const name = statusName(status).replace(/^./, (first) => first.toUpperCase());
  return el("section", { id: `status-${status}` }, heading(name, rows.length), list, more);
}

/** @type {(mutants: Mutant[], title?: string) => HTMLElement} */
function mutantRow([lead, ...rest], title = lead.description) {
  const related = el("ul", { className: "related" });
  /** @type {(left: number) => string} */
  const label = (left) => `${left} more in this finding`;
  return el("li", {},
    statusLabel(lead.status),
    el("span", { className: "title" }, el("a", { href: mutantLink(lead) }, prose(title)), changeTag(lead),
      suggestionTag([lead, ...rest])),
    el("p", { className: "quiet" }, placeOf(lead), lead.reason && [" · ", prose(lead.reason)]),
    noiseNote(lead),
    rest.length > 0 && [related, fillGradually(`finding ${lead.id}`, related, rest, 0, relatedRow, label)]);
}

/** @type {(mutant: Mutant) => HTMLElement} */
function relatedRow(mutant) {
  return el("li", {},
    el("a", { href: mutantLink(mutant) }, prose(mutant.description)),
    el("span", { className: "quiet" }, ` line\u00a0${mutant.line}`), suggestionTag([mutant]));
}

/** @type {(mutant: Mutant) => Child} */
const noiseNote = ({ finding }) =>
  finding?.noise && el("p", { className: "quiet" }, prose(`Likely noise: ${finding.noise}.`));
