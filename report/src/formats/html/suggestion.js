// A suggested test in the panel: where it belongs, its code, and the value that it pins.

/** @type {(suggested: Suggested) => Child} */
function suggestionBox({ test, place, kill }) {
  const code = el("pre", { className: "suggested-code" }, test.code);
  const copy = el("button", { id: "copy", type: "button", ariaLive: "polite" }, "Copy");
  copy.onclick = async () => {
    copy.textContent = (await copyText(code)) ? "Copied" : "Selected: copy it now";
  };
  const values = [["Today", kill.today], ["With the mutant", kill.mutated]].filter(([, value]) => value);
  return el("div", { id: "suggestion" },
    el("p", { className: "place" }, el("span", {}, prose(place)), copy),
    code,
    el("dl", {}, values.map(([label, value]) => [el("dt", {}, label), el("dd", {}, el("code", {}, value))])),
    el("p", { className: "quiet" }, `The test ${report.caveat}.`,
      test.kills.length > 1 && ` It also kills ${count(test.kills.length - 1, "other survivor")}.`));
}

/**
 * Selects the text, and says whether it was copied too: a page that came over plain HTTP has no clipboard.
 * @type {(element: HTMLElement) => Promise<boolean>}
 */
async function copyText(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    getSelection()?.selectAllChildren(element);
    return document.execCommand("copy");
  }
}

/** @type {(some: Mutant[]) => Child} */
const suggestionTag = (some) =>
  some.some(({ suggested }) => suggested) && el("span", { className: "tag suggested" }, "test suggested");
