// Draws a graph: boxes and labels in HTML, which can take focus and shorten long names, over lines in SVG.

/** @import { Child, View } from "../dom.js" */
/** @import { Box, Edge, Size } from "./layout.js" */
import { h } from "../dom.js";
import { isNarrow, main } from "../live.js";
import { layOut } from "./layout.js";

/** @typedef {{ id: string, view: View }} DiagramNode */
/** @typedef {Edge & { class?: string, label?: Child }} DiagramEdge */

const NO_LABEL = { width: 0, height: 0 };
/** What the page and a card take from the width of `main`. */
const MARGINS = { wide: 106, narrow: 54 };
/** A graph is shrunk this far before it turns downward. */
const SMALLEST_SCALE = 0.78;

export const roomForDiagram = () => main.clientWidth - (isNarrow() ? MARGINS.narrow : MARGINS.wide);

/**
 * @param {object} graph
 * @param {string} graph.name
 * @param {DiagramNode[]} graph.nodes
 * @param {DiagramEdge[]} graph.edges
 * @param {Size} graph.nodeSize
 * @param {number} [graph.gap] Half of the room between layers, labels aside.
 * @param {Size} [graph.labelSize]
 * @param {{ ids: string[], label: Child }} [graph.frame] Drawn around some nodes of one layer.
 */
export function diagram({ name, nodes, edges: allEdges, nodeSize, labelSize = NO_LABEL, gap = 22, frame }) {
  const ids = new Set(nodes.map((node) => node.id));
  const edges = allEdges.filter(({ from, to }) => ids.has(from) && ids.has(to));
  const room = roomForDiagram();
  /** @type {(downward: boolean) => ReturnType<typeof layOut>} */
  const attempt = (downward) => layOut([...ids], edges, { node: nodeSize, label: labelSize, gap, downward });

  let layout = attempt(false);
  if (layout.width * SMALLEST_SCALE > room) {
    const turned = attempt(true);
    if (turned.width < layout.width) layout = turned;
  }
  const { width, height } = layout;
  const zoom = Math.max(SMALLEST_SCALE, Math.min(1, room / width));

  const lines = layout.edges.map(({ path, arrow }, index) =>
    h("g.edge", { class: edges[index]?.class }, h("path", { d: path }), h("path.arrow", { d: arrow })),
  );
  const labels = edges.map(({ label }, index) => label && placed(layout.edges[index]?.label, `edge ${index}`, label));
  const framed = layout.nodes.filter((_, index) => frame?.ids.includes(nodes[index]?.id ?? ""));
  return h(
    "div.diagram",
    { role: "group", "aria-label": name, tabindex: 0 },
    h(
      "div.canvas",
      { style: { width: `${width}px`, height: `${height}px`, zoom } },
      frame && placed(around(framed), "frame", h("div.frame", null, frame.label)),
      h("svg", { width, height, "aria-hidden": true }, lines),
      nodes.map(({ id, view }, index) => placed(layout.nodes[index], `node ${id}`, view)),
      labels,
    ),
  );
}

/** @type {(box: Box | undefined, key: string, content: Child) => Child} */
const placed = (box, key, content) =>
  box &&
  h(
    "div.placed",
    { key, style: { left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px`, height: `${box.height}px` } },
    content,
  );

/** @param {Box[]} boxes */
function around(boxes) {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}
