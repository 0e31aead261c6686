// A task's graph: rows and rates on its queues, and its bottleneck.

/** @import { Schemas } from "../api.js" */
import { h } from "../dom.js";
import { compact, count, plural } from "../format.js";
import { isNarrow } from "../live.js";
import { mark, toneOf } from "../ui/status.js";
import { diagram } from "./diagram.js";

/** @typedef {Schemas["Report"]} Report */

/**
 * @param {Report} report
 * @param {Report} [earlier] A report of the same task from a moment before, which gives the present rates.
 */
export function taskDiagram(report, earlier) {
  const nodes = new Map(report.nodes.map((node) => [node.id, node]));
  const slowest = bottlenecks(report);
  const edges = report.queues.map((queue, index) => {
    const [[from = "", port], [to = ""]] = [queue.from.split(":"), queue.to.split(":")];
    const source = nodes.get(from);
    const flowing = source?.status === "running";
    const rate = flowing
      ? presentRate(report, earlier, index)
      : queue.rows / (phaseSeconds(report, source?.phase) || Infinity);
    const label = h(
      "div.edge-label",
      { role: "group", "aria-label": `Queue from ${queue.from} to ${queue.to}` },
      port && h("span", null, port),
      h(
        "strong",
        { title: plural(queue.rows, "row") },
        queue.rows < 1e6 ? plural(queue.rows, "row") : `${compact(queue.rows)} rows`,
      ),
      queue.rows > 0 && h("span", null, `${rate < 100 && rate >= 10 ? count(rate) : compact(rate)} rows/s`),
    );
    return { from, to, label, class: flowing && queue.rows > 0 ? "flowing" : "" };
  });
  return diagram({
    name: `Graph of ${report.task}`,
    nodes: report.nodes.map((node) => ({ id: node.id, view: nodeView(node, slowest.has(node.id)) })),
    edges,
    nodeSize: { width: isNarrow() ? 150 : 164, height: 72 },
    labelSize: { width: 92, height: 46 },
    gap: 18,
  });
}

/**
 * @param {Schemas["Node"]} node
 * @param {boolean} isBottleneck
 */
function nodeView(node, isBottleneck) {
  const share = node.status === "running" ? node.share_done : null;
  return h(
    "div.node",
    { class: isBottleneck ? "warn" : toneOf(node.status), role: "group", "aria-label": `Node ${node.id}` },
    h("div.name", null, mark(node.status), h("strong", { title: node.id }, node.id)),
    h("small", null, `${node.type} ${node.role}`),
    h(
      "small",
      null,
      node.status !== "skipped" && `${Math.round(100 * busyShare(node))}% busy`,
      node.rows_rejected > 0 && h("span.bad", null, ` · ${compact(node.rows_rejected)} rejected`),
    ),
    isBottleneck && h("span.flag", null, "Bottleneck"),
    share != null && h("span.progress", { style: { width: `${100 * share}%` } }),
  );
}

/** @param {Schemas["Node"]} node */
function busyShare({ busy_seconds, waiting_for_input_seconds, waiting_for_output_seconds }) {
  return busy_seconds / (busy_seconds + waiting_for_input_seconds + waiting_for_output_seconds || 1);
}

/** @type {(report: Report) => Set<string | null | undefined>} */
const bottlenecks = (report) => new Set(report.phases.map((phase) => phase.bottleneck));

/** @type {(report: Report, phase: number | undefined) => number} */
const phaseSeconds = (report, phase) => report.phases.find(({ number }) => number === phase)?.seconds || report.seconds;

/**
 * @param {Report} report
 * @param {Report | undefined} earlier
 * @param {number} index
 */
function presentRate(report, earlier, index) {
  const rows = (report.queues[index]?.rows ?? 0) - (earlier?.queues[index]?.rows ?? 0);
  return rows / (report.seconds - (earlier?.seconds ?? 0) || Infinity);
}
