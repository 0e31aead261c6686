// A task's graph: rows and rates on its queues, and its bottleneck.

/** @import { Schemas } from "../api.js" */
import { h } from "../dom.js";
import { compact, count, plural } from "../format.js";
import { mark, toneOf } from "../ui/status.js";
import { diagram } from "./diagram.js";

/** @typedef {Schemas["Report"]} Report */

/**
 * @param {Report} report
 * @param {Report} [earlier] A report of the same task from a moment before, which gives the present rates.
 */
export function taskDiagram(report, earlier) {
  const nodes = new Map(report.nodes.map((node) => [node.id, node]));
  // After a failure, what matters is the node that failed.
  const slowest = report.status === "failed" ? [] : report.phases.map((phase) => phase.bottleneck);
  const edges = report.queues.map((queue, index) => {
    const [[from = "", port], [to = ""]] = [queue.from.split(":"), queue.to.split(":")];
    const source = nodes.get(from);
    const flowing = source?.status === "running";
    const rate = flowing
      ? presentRate(report, earlier, index)
      : queue.rows / ((source && lifetime(source)) || Infinity);
    const label = h(
      "div.edge-label",
      { role: "group", "aria-label": `Queue from ${queue.from} to ${queue.to}` },
      port && h("span", null, port),
      h(
        "strong",
        { title: plural(queue.rows, "row") },
        queue.rows < 1e6 ? plural(queue.rows, "row") : `${compact(queue.rows)} rows`,
      ),
      queue.rows > 0 && h("span", null, `${rate >= 10 && rate < 1e5 ? count(rate) : compact(rate)} rows/s`),
    );
    return { from, to, label, class: flowing && queue.rows > 0 ? "flowing" : "" };
  });
  return diagram({
    name: `Graph of ${report.task}`,
    nodes: report.nodes.map((node) => ({ id: node.id, view: nodeView(node, slowest.includes(node.id), report.nodes) })),
    edges,
    nodeSize: { width: 152, height: 72 },
    labelSize: { width: 84, height: 46 },
    gap: 18,
  });
}

/**
 * @param {Schemas["Node"]} node
 * @param {boolean} isBottleneck
 * @param {Schemas["Node"][]} all
 */
function nodeView(node, isBottleneck, all) {
  const pace =
    isBottleneck && waitsForItsRate(node, all) ? "held to its rate" : `${Math.round(100 * busyShare(node))}% busy`;
  const isIdle =
    node.status === "skipped" || (node.status === "running" && node.role !== "reader" && node.rows_in === 0);
  const share = node.status === "running" ? node.share_done : null;
  return h(
    "div.node",
    { class: isBottleneck ? "warn" : toneOf(node.status), role: "group", "aria-label": `Node ${node.id}` },
    h("div.name", null, mark(node.status), h("strong", { title: node.id }, node.id)),
    h("small", null, `${node.type} ${node.role}`),
    h(
      "small",
      null,
      node.rows_rejected > 0 ? h("span.bad", null, `${count(node.rows_rejected)} rejected`) : !isIdle && pace,
    ),
    isBottleneck && h("span.flag", null, "Bottleneck"),
    share != null && h("span.progress", { style: { width: `${100 * share}%` } }),
  );
}

/** @type {(node: Schemas["Node"]) => number} */
const lifetime = (node) => node.busy_seconds + node.waiting_for_input_seconds + node.waiting_for_output_seconds;

/** @type {(node: Schemas["Node"]) => number} */
const busyShare = (node) => node.busy_seconds / (lifetime(node) || 1);

/**
 * The report counts the pauses of `rate` as waiting for output. A reader that has waited for longer than any node
 * has worked was held by those.
 * @param {Schemas["Node"]} node
 * @param {Schemas["Node"][]} all
 */
function waitsForItsRate(node, all) {
  const working = all.filter(({ phase, rows_in }) => phase === node.phase && rows_in > 0);
  const longestBusy = Math.max(1, ...working.map((other) => other.busy_seconds));
  return node.role === "reader" && node.waiting_for_output_seconds > longestBusy;
}

/**
 * @param {Report} report
 * @param {Report | undefined} earlier
 * @param {number} index
 */
function presentRate(report, earlier, index) {
  const rows = (report.queues[index]?.rows ?? 0) - (earlier?.queues[index]?.rows ?? 0);
  return rows / (report.seconds - (earlier?.seconds ?? 0) || Infinity);
}
