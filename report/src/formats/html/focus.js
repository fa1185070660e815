// Keeps the keyboard's place: on the way to the source and back, and between the source and the panel.

/**
 * The link that the reader last followed out of the overview: its section's id, and its place.
 * @type {Exit | null}
 */
let lastExit = null;

/** @type {(element: HTMLElement | null | undefined) => void} */
const focusOn = (element) => element?.focus({ preventScroll: true });

/**
 * A link's place, which stays the same when the settings change.
 * @type {(anchor: HTMLAnchorElement) => string}
 */
function placeOfLink(anchor) {
  const values = new URLSearchParams(anchor.hash.slice(1));
  return ["mutant", "file", "line"].map((key) => values.get(key)).join();
}

/** @type {(anchor: HTMLAnchorElement) => void} */
function noteExit(anchor) {
  const section = anchor.closest(".overview [id]");
  if (section) lastExit = { section: section.id, place: placeOfLink(anchor) };
}

function exitLink() {
  const links = byId(lastExit?.section ?? "")?.querySelectorAll("a") ?? [];
  return [...links].find((anchor) => placeOfLink(anchor) === lastExit?.place);
}

/** @type {(mutant: Mutant) => HTMLElement | undefined} */
function pinOf(mutant) {
  /** @type {NodeListOf<HTMLElement>} */
  const pins = byId("view").querySelectorAll(`[data-number="${mutant.row + 1}"] .pin`);
  return [...pins].find((pin) => pin.getAttribute("href") === mutantLink(mutant));
}

/**
 * The panel takes the focus for a new mutant, and gives it to that mutant's pin on closing. The
 * overview gives it to the link by which it was left.
 * @type {(focusedId: string, before: Mutant | null, viewChanged: boolean) => void}
 */
function moveFocus(focusedId, before, viewChanged) {
  if (selected && selected !== before) {
    focusOn(byId(["previous", "next"].includes(focusedId) ? focusedId : "detail"));
  } else if (viewChanged && !openView.file) {
    focusOn(exitLink() ?? byId("view"));
  } else if (before && !selected) {
    focusOn(pinOf(before) ?? byId("view"));
  } else if (document.activeElement === document.body || document.activeElement?.closest("[hidden]")) {
    const again = byId(focusedId);
    focusOn(again && !again.hidden ? again : byId("view"));
  }
}

/**
 * Where Tab or Shift+Tab leads into or out of the source. By the page's own order, it would lead to
 * the first or last pin of the file, and scroll there.
 * @type {(from: Element, isBackward: boolean) => HTMLElement | undefined}
 */
function tabTarget(from, isBackward) {
  const pin = selected ? pinOf(selected) : undefined;
  if (isBackward) return from === byId("detail") ? pin : undefined;
  if (from === pin) return byId("detail");
  if (!from.matches(".crumbs a")) return undefined;
  /** @type {NodeListOf<HTMLElement>} */
  const pins = byId("view").querySelectorAll(".laid-out .pin");
  const top = from.closest(".crumbs")?.getBoundingClientRect().bottom ?? 0;
  return pin ?? [...pins].find((other) => other.getBoundingClientRect().top >= top);
}
