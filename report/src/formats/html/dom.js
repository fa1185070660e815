// Helpers that make elements, and that draw users' text as text.

const byId = /** @type {ById} */ ((/** @type {string} */ id) => document.getElementById(id));

/**
 * Makes an element. Strings among the children become text nodes, never markup.
 * @type {<K extends keyof Tags>(tag: K, properties?: Properties<K>, ...children: Child[]) => Tags[K]}
 */
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of /** @type {unknown[]} */ (children).flat(Infinity)) {
    if (child || child === 0) element.append(/** @type {Node | string} */ (child));
  }
  return element;
}

/**
 * A sentence in which pairs of backticks mark code.
 * @type {(text: string) => Child[]}
 */
function prose(text) {
  const pieces = text.split("`");
  if (pieces.length % 2 === 0) return [text];
  return pieces.map((piece, at) => (at % 2 ? el("code", {}, piece) : piece));
}

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Never rounds up to 100%, which would hide a survivor.
 * @type {(score: number | null) => string}
 */
const percent = (score) =>
  score === null ? "–" : `${(score < 100 ? Math.min(score, 99.9) : 100).toFixed(1)}%`;

const ROWS_PER_CLICK = 100;

/**
 * For each list that the reader has lengthened, how many rows it shows.
 * @type {Map<string, number>}
 */
const listLengths = new Map();

/**
 * Draws the first items, and returns a button that draws more: thousands of rows are slow.
 * @template T
 * @param {string} name
 * @param {Element} parent
 * @param {T[]} items
 * @param {number} atFirst
 * @param {(item: T) => Node} draw
 * @param {(left: number) => string} label
 */
function fillGradually(name, parent, items, atFirst, draw, label = (left) => `Show more (${left} left)`) {
  const button = el("button", { type: "button", className: "more" });
  /** @type {(length: number) => void} */
  function fillTo(length) {
    parent.append(...items.slice(parent.childElementCount, length).map(draw));
    const left = items.length - parent.childElementCount;
    button.textContent = label(left);
    button.hidden = left === 0;
  }
  button.onclick = () => {
    const drawn = parent.childElementCount;
    listLengths.set(name, drawn + ROWS_PER_CLICK);
    fillTo(drawn + ROWS_PER_CLICK);
    const first = /** @type {HTMLElement} */ (parent.children[drawn]);
    (first.querySelector("a") ?? Object.assign(first, { tabIndex: -1 })).focus({ preventScroll: true });
  };
  fillTo(listLengths.get(name) ?? atFirst);
  return button;
}

/**
 * Whether all of the element's height lies in the main pane, below a bar of `inset` pixels.
 * @type {(element: Element, inset?: number) => boolean}
 */
function isInView(element, inset = 0) {
  const [box, view] = [element.getBoundingClientRect(), byId("view").getBoundingClientRect()];
  return box.top >= view.top + inset && box.bottom <= view.bottom;
}
