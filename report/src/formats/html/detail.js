// The panel that shows one mutant: its diff, why it lived or died, and its tests.

const RELATED_AT_FIRST = 5;
/** With a suggested test, only the nearest comes before that. */
const TESTS_AT_FIRST = 3;

/** @type {(mutant: Mutant) => HTMLElement} */
function detail(mutant) {
  /** @type {(heading: string, content: Child) => Child} */
  const section = (heading, content) => content && [el("h3", {}, heading), content];
  /** @type {(id: string, ariaLabel: string, sign: string, onclick: () => void) => Child} */
  const button = (id, ariaLabel, sign, onclick) =>
    el("button", { id, type: "button", ariaLabel, title: ariaLabel, onclick }, sign);
  const replay = `cargo mutate --id ${mutant.id}${report.replay_options}`;
  return el("div", {},
    el("nav", {},
      el("span", {}, statusLabel(mutant.status), changeTag(mutant)),
      el("span", { id: "count", className: "quiet" }, countOfSteps(mutant)),
      button("previous", "Previous mutant", "↑", () => step(-1)),
      button("next", "Next mutant", "↓", () => step(1)),
      button("close", "Close", "×", closeInnermost)),
    el("h2", {}, prose(mutant.description)),
    el("p", { className: "quiet where" },
      el("a", { href: mutantLink(mutant), title: "Link to this mutant" }, placeOf(mutant)),
      ` · ${[mutant.func, mutant.operator].filter(Boolean).join(" · ")}`),
    diff(mutant),
    mutant.reason && el("p", { className: "why" }, prose(mutant.reason)),
    section("Caught before this change by", mutant.caughtBefore && el("p", {}, mutant.caughtBefore)),
    section("Caught by", mutant.killedBy && el("p", {}, mutant.killedBy)),
    section("Output", mutant.output && el("pre", {}, mutant.output)),
    section("Tests that reach it, nearest first", testList(mutant)),
    section("Suggested test", mutant.suggested && suggestionBox(mutant.suggested)),
    noiseNote(mutant),
    section("Replay", el("pre", { className: "command" }, replay)),
    section("In the same finding", relatedList(mutant)));
}

/**
 * "12 of 284", among the mutants that `j` and `k` step through.
 * @type {(mutant: Mutant) => string}
 */
function countOfSteps(mutant) {
  const shown = shownAmong(mutants);
  return mutant.isShown ? `${shown.indexOf(mutant) + 1} of ${shown.length}` : "filtered out";
}

/** @type {(mutant: Mutant) => Child} */
function testList(mutant) {
  const names = mutant.tests.map((at) => report.tests[at]?.name).filter(Boolean);
  const list = el("ul", { className: "tests" });
  return names.length > 0 && [
    list,
    fillGradually("tests", list, names, mutant.suggested ? 1 : TESTS_AT_FIRST, (name) => el("li", {}, name)),
    (mutant.reachedBy ?? 0) > names.length
      && el("span", { className: "quiet" }, ` The report names the nearest ${names.length} of ${mutant.reachedBy}.`),
  ];
}

/** @type {(mutant: Mutant) => Child} */
function relatedList(mutant) {
  const others = mutant.finding?.mutants.filter((other) => other !== mutant) ?? [];
  const list = el("ul", { className: "related" });
  return others.length > 0
    && [list, fillGradually(`related ${mutant.id}`, list, others, RELATED_AT_FIRST, relatedRow)];
}
