// Places a graph without cycles in layers. Boxes take the even layers. An edge holds a place of its own in each layer
// that it crosses, the first of them for its label, so that no line or label runs over a box.

/** @typedef {{ width: number, height: number }} Size */
/** @typedef {Size & { x: number, y: number }} Box */
/** @typedef {{ from: string, to: string }} Edge */
/**
 * A box, or a stretch of an edge. `length` is its size along the flow, and `breadth` and `centre` are across it.
 * @typedef {{ length: number, breadth: number, centre: number, before: Place[], after: Place[], layer: number }} Place
 */

const GAP_ACROSS = 16;
const ARROW = 7;
const SWEEPS = 4;

/** @type {(place: Place) => number} */
const gapAfter = (place) => (place.breadth > 0 ? GAP_ACROSS : GAP_ACROSS / 2);

/**
 * @param {string[]} ids
 * @param {Edge[]} edges Both ends of each are among the ids.
 * @param {{ node: Size, label: Size, gap: number, downward: boolean }} shape `gap` is the room between layers.
 * @returns {Size & { nodes: Box[], edges: { path: string, arrow: string, label: Box }[] }} In the order given.
 */
export function layOut(ids, edges, { node, label, gap, downward }) {
  /** @type {Place[][]} */
  const layers = [];
  /** @type {(layer: number, size: Size) => Place} */
  const addPlace = (layer, { width, height }) => {
    const [length, breadth] = downward ? [height, width] : [width, height];
    const place = { length, breadth, centre: 0, before: [], after: [], layer };
    (layers[layer] ??= []).push(place);
    return place;
  };

  const depths = depthsOf(ids, edges);
  const boxes = new Map(ids.map((id) => [id, addPlace(2 * (depths.get(id) ?? 0), node)]));
  const routes = edges.map((edge) => {
    const [from, to] = /** @type {[Place, Place]} */ ([boxes.get(edge.from), boxes.get(edge.to)]);
    const labelPlace = addPlace(from.layer + 1, label);
    const between = [labelPlace];
    for (let layer = from.layer + 2; layer < to.layer; layer++) between.push(addPlace(layer, { width: 0, height: 0 }));
    [...between, to].reduce((previous, place) => {
      previous.after.push(place);
      place.before.push(previous);
      return place;
    }, from);
    return { from, to, between, labelPlace };
  });

  const breadth = arrange(layers);
  let length = -gap;
  const spans = layers.map((layer) => {
    const start = length + gap;
    length = start + Math.max(...layer.map((place) => place.length));
    return { start, end: length };
  });

  /** @type {(place: Place) => { start: number, end: number }} */
  const spanOf = (place) => spans[place.layer] ?? { start: 0, end: 0 };
  /** @type {(along: number, across: number) => string} */
  const point = (along, across) => (downward ? `${across} ${along}` : `${along} ${across}`);
  /** @type {(place: Place, size: Size) => Box} */
  const boxOf = (place, size) => {
    const [along, across] = [spanOf(place).start, place.centre - place.breadth / 2];
    return downward ? { x: across, y: along, ...size } : { x: along, y: across, ...size };
  };
  /** @type {(from: Place, to: Place) => string} */
  const curve = (from, to) => {
    const [start, end] = [spanOf(from).end, spanOf(to).start - (to.layer % 2 ? 0 : ARROW)];
    const middle = (start + end) / 2;
    return `L${point(start, from.centre)}C${point(middle, from.centre)} ${point(middle, to.centre)} ${point(end, to.centre)}`;
  };

  return {
    width: Math.max(0, downward ? breadth : length),
    height: Math.max(0, downward ? length : breadth),
    nodes: [...boxes.values()].map((place) => boxOf(place, node)),
    edges: routes.map(({ from, to, between, labelPlace }) => {
      // An edge between neighbours has nothing to go around, unless there are labels.
      const stops = between.length === 1 && label.width === 0 ? [] : between;
      const curves = [...stops, to].map((place, index) => curve(stops[index - 1] ?? from, place));
      const tip = spanOf(to).start;
      const corners = [
        point(tip - ARROW, to.centre - ARROW / 2),
        point(tip, to.centre),
        point(tip - ARROW, to.centre + ARROW / 2),
      ];
      return {
        path: `M${point(spanOf(from).end, from.centre)}${curves.join("")}`,
        arrow: `M${corners.join("L")}z`,
        label: boxOf(labelPlace, label),
      };
    }),
  };
}

/**
 * The longest way to each node. A source then moves up to just before the first node that it feeds.
 * @param {string[]} ids
 * @param {Edge[]} edges
 */
function depthsOf(ids, edges) {
  const depths = new Map(ids.map((id) => [id, 0]));
  /** @type {(id: string) => number} */
  const depth = (id) => depths.get(id) ?? 0;
  // The count of rounds is bounded, so that a cycle cannot hang the page.
  for (let round = 0; round < ids.length; round++) {
    const tooShort = edges.filter(({ from, to }) => depth(to) <= depth(from));
    if (tooShort.length === 0) break;
    for (const { from, to } of tooShort) depths.set(to, Math.max(depth(to), depth(from) + 1));
  }
  const fed = new Set(edges.map(({ to }) => to));
  for (const id of ids.filter((id) => !fed.has(id))) {
    const targets = edges.filter(({ from }) => from === id).map(({ to }) => depth(to));
    if (targets.length > 0) depths.set(id, Math.min(...targets) - 1);
  }
  return depths;
}

/**
 * Draws each place towards its neighbours, forwards and backwards in turn, which also undoes most crossings.
 * @param {Place[][]} layers
 * @returns {number} The breadth of the whole.
 */
function arrange(layers) {
  layers.forEach((layer) => settle(layer, () => []));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    layers.forEach((layer) => settle(layer, (place) => place.before));
    layers
      .filter(Boolean)
      .reverse()
      .forEach((layer) => settle(layer, (place) => place.after));
  }
  const places = layers.flat();
  const least = places.reduce((found, place) => Math.min(found, place.centre - place.breadth / 2), Infinity);
  for (const place of places) place.centre = Math.round(place.centre - least);
  return places.reduce((found, place) => Math.max(found, place.centre + place.breadth / 2), 0);
}

/**
 * Puts each place of a layer level with its neighbours. Those that would overlap form a block, which sits where its
 * members want to be on average.
 * @param {Place[]} layer
 * @param {(place: Place) => Place[]} neighboursOf
 */
function settle(layer, neighboursOf) {
  for (const place of layer) {
    const neighbours = neighboursOf(place);
    if (neighbours.length > 0)
      place.centre = neighbours.reduce((sum, { centre }) => sum + centre, 0) / neighbours.length;
  }
  layer.sort((one, other) => one.centre - other.centre);

  /** @type {{ members: Place[], start: number, breadth: number }[]} */
  const blocks = [];
  for (const place of layer) {
    let block = { members: [place], start: place.centre - place.breadth / 2, breadth: place.breadth + gapAfter(place) };
    for (let last = blocks.at(-1); last && last.start + last.breadth > block.start; last = blocks.at(-1)) {
      const members = [...last.members, ...block.members];
      const starts = last.start * last.members.length + (block.start - last.breadth) * block.members.length;
      block = { members, start: starts / members.length, breadth: last.breadth + block.breadth };
      blocks.pop();
    }
    blocks.push(block);
  }
  for (const { members, start } of blocks) {
    members.reduce((edge, place) => {
      place.centre = edge + place.breadth / 2;
      return edge + place.breadth + gapAfter(place);
    }, start);
  }
}
