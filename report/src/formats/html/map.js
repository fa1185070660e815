// The overview's picture: each part sized by its mutants and coloured by its score, and the worst by name.

const WORST_NAMED = 5;
/** In pixels. These three bound the number of tiles, however many files there are. */
const SMALLEST_AREA = 120;
const SMALLEST_GROUP = { width: 72, height: 60 };
const GROUP_LABEL = 20;
/** The lowest score of each colour, from the worst to the best. */
const GRADES = [0, 40, 60, 80, 95];

function mapSection() {
  const root = partTree();
  if (root.scored === 0) return null;
  const picture = el("div", { className: "picture", role: "group", ariaLabel: "Scores by package, folder and file" });
  const legend = el("p", { className: "quiet legend" },
    isNarrowed() ? "Sized by the mutants that fit the filters. Score from " : "Sized by mutants. Score from ",
    el("span", {}, GRADES.map((score) => el("span", { className: gradeOf(score) }, `${score}%`))));
  const element = el("section", { id: "map" }, el("div", {}, picture, legend), worstList(root));
  /** The picture has to be on the page, since the style sheet sets its size. */
  const draw = () => picture.replaceChildren(
    ...tilesOf(root, { x: 0, y: 0, width: picture.clientWidth, height: picture.clientHeight }, true));
  return { element, draw };
}

/** @type {(score: number) => string} */
const gradeOf = (score) => `grade-${GRADES.filter((lowest) => score >= lowest).length}`;

/** @type {(part: Part) => string} */
const figuresOf = (part) =>
  `${percent(scoreOf(part))}, ${count(part.missed, "survivor")} of ${count(part.scored, "mutant")}`;

/** @type {(parent: Part, box: Box, isTop?: boolean) => HTMLElement[]} */
function tilesOf(parent, box, isTop = false) {
  const parts = withSmallestJoined(parent, box);
  return tile(parts.map(({ scored }) => scored), box).flatMap((place, at) => {
    const part = parts[at];
    const isGroup = part.children.size > 0
      && place.width >= SMALLEST_GROUP.width && place.height >= SMALLEST_GROUP.height;
    const own = tileOf(part, place, isGroup);
    // Tab stops at the outermost groups. The table has every file.
    if (!isTop || part.children.size === 0) own.tabIndex = -1;
    const { x, y, width, height } = place;
    const inner = { x: x + 3, y: y + GROUP_LABEL, width: width - 6, height: height - GROUP_LABEL - 3 };
    return isGroup ? [own, ...tilesOf(part, inner)] : [own];
  });
}

/** @type {(parent: Part, box: Box) => Part[]} */
function withSmallestJoined(parent, { width, height }) {
  const parts = contentsOf(parent);
  const small = parts.filter(({ scored }) => (scored / parent.scored) * width * height < SMALLEST_AREA);
  if (small.length < 2) return parts;
  const rest = newPart(`${small.length} more`, `${small.length} smaller parts`, parent.target);
  for (const { scored, missed } of small) [rest.scored, rest.missed] = [rest.scored + scored, rest.missed + missed];
  return [...parts.slice(0, -small.length), rest].sort((a, b) => b.scored - a.scored);
}

/** @type {(part: Part, box: Box, isGroup: boolean) => HTMLElement} */
function tileOf(part, { x, y, width, height }, isGroup) {
  const label = `${part.path}: ${figuresOf(part)}`;
  const [hasName, hasScore] = [width >= 36 && height >= 20, isGroup ? width >= 100 : width >= 48 && height >= 36];
  const className = `tile ${isGroup ? "group" : gradeOf(scoreOf(part))}`;
  const element = el("a", { className, href: link(part.target), title: label, ariaLabel: label },
    hasName && el("b", {}, part.name), hasScore && el("span", {}, percent(scoreOf(part))));
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return element;
}

/** @type {(root: Part) => Child} */
function worstList(root) {
  const worst = leavesOf(root).filter(({ missed }) => missed > 0)
    .sort((a, b) => b.missed - a.missed || a.scored - b.scored).slice(0, WORST_NAMED);
  return worst.length > 0 && el("div", { id: "worst" },
    el("h2", {}, "Most survivors"),
    el("ol", {}, worst.map((part) => el("li", {},
      el("a", { href: link(part.target) }, part.path),
      el("span", { className: "quiet" }, `${part.missed} of ${part.scored} · ${percent(scoreOf(part))}`)))));
}
