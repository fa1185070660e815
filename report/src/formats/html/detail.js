// The panel that shows one mutant: its diff, why it lived or died, and its tests.

function detail(mutant, step) {
  const section = (heading, content) => content && [el("h3", {}, heading), content];
  const sentence = (text) => text && el("p", {}, prose(text));
  const button = (id, ariaLabel, sign, onclick) =>
    el("button", { id, type: "button", ariaLabel, title: ariaLabel, onclick }, sign);
  return el("div", {},
    el("nav", {},
      el("span", {}, statusLabel(mutant.status), changeTag(mutant)),
      button("previous", "Previous mutant", "↑", () => step(-1)),
      button("next", "Next mutant", "↓", () => step(1)),
      button("close", "Close", "×", () => { location.hash = fileLink(mutant.file); })),
    el("h2", {}, prose(mutant.description)),
    el("p", { className: "quiet" },
      el("a", { href: mutantLink(mutant), title: "Link to this mutant" }, placeOf(mutant)),
      ` · ${[mutant.func, mutant.operator].filter(Boolean).join(" · ")}`),
    diff(mutant),
    section("Why", sentence(mutant.reason)),
    section("Caught before this change by", mutant.caughtBefore && el("p", {}, mutant.caughtBefore)),
    section("Caught by", mutant.killedBy && el("p", {}, mutant.killedBy)),
    section("Output", mutant.output && el("pre", {}, mutant.output)),
    section("Replay", el("pre", {}, `cargo mutate --id ${mutant.id}${report.replay_options}`)),
    section("Tests that reach it, nearest first", testList(mutant)));
}

function diff(mutant) {
  const { source, lineStarts } = mutant.file;
  const fits = mutant.strayOriginal === null;
  const before = fits ? source.slice(lineStarts[mutant.row], mutant.from) : "";
  const lineEnd = source.indexOf("\n", mutant.to);
  const after = fits ? source.slice(mutant.to, lineEnd < 0 ? undefined : lineEnd).trimEnd() : "";
  // The panel is narrow, so the indentation that all lines share goes.
  const indent = before.match(/^\s*/)[0];
  const dedent = (line) => (line.startsWith(indent) ? line.slice(indent.length) : line);
  const side = (tag, sign, changed) => changed.split(/\r?\n/).map((line, at, lines) =>
    el(tag, {}, `${sign} `, at === 0 && dedent(before), el("b", {}, at ? dedent(line) : line),
      at === lines.length - 1 && after));
  const leavesCode = (before + mutant.replacement + after).trim() !== "";
  return el("pre", { className: "diff" },
    side("del", "-", mutant.strayOriginal ?? source.slice(mutant.from, mutant.to)),
    leavesCode && side("ins", "+", mutant.replacement));
}

function testList(mutant) {
  const names = mutant.tests.map((at) => report.tests[at]?.name).filter(Boolean);
  const more = (mutant.reachedBy ?? 0) - names.length;
  return names.length > 0 && el("ul", {},
    names.map((name) => el("li", {}, name)),
    more > 0 && el("li", { className: "quiet" }, `and ${more} more`));
}
