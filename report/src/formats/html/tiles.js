// Divides a rectangle into tiles of given sizes, each as near to a square as the others allow.

/**
 * `sizes` are positive, the largest first. Each row of tiles lies along the shorter side of what is left.
 * @type {(sizes: number[], box: Box) => Box[]}
 */
function tile(sizes, box) {
  /** @type {(numbers: number[]) => number} */
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const scale = (box.width * box.height) / sum(sizes);
  const areas = sizes.map((size) => size * scale);
  const rest = { ...box };
  /** @type {Box[]} */
  const tiles = [];
  while (tiles.length < areas.length) {
    const [from, side] = [tiles.length, Math.min(rest.width, rest.height)];
    /** @type {(to: number) => number} */
    const worstRatio = (to) => {
      const square = (sum(areas.slice(from, to)) / side) ** 2;
      return Math.max(areas[from] / square, square / areas[to - 1]);
    };
    let to = from + 1;
    while (to < areas.length && worstRatio(to + 1) <= worstRatio(to)) to++;

    const row = areas.slice(from, to);
    const depth = sum(row) / side;
    const isColumn = rest.width >= rest.height;
    let offset = 0;
    for (const length of row.map((area) => area / depth)) {
      tiles.push(isColumn
        ? { x: rest.x, y: rest.y + offset, width: depth, height: length }
        : { x: rest.x + offset, y: rest.y, width: length, height: depth });
      offset += length;
    }
    Object.assign(rest, isColumn
      ? { x: rest.x + depth, width: rest.width - depth }
      : { y: rest.y + depth, height: rest.height - depth });
  }
  return tiles;
}
