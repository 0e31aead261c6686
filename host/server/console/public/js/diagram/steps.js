// The steps of a job or of a run, and what comes after what.

/** @import { Schemas } from "../api.js" */
/** @import { View } from "../dom.js" */
import { h } from "../dom.js";
import { isNarrow } from "../live.js";
import { diagram } from "./diagram.js";

/**
 * @template {Schemas["StepPlan"] | Schemas["Step"]} Step
 * @param {Step[]} steps
 * @param {(step: Step) => View} viewOf
 */
export function stepsDiagram(steps, viewOf) {
  const hasHandler = steps.some((step) => step.on_failure.length > 0);
  return diagram({
    name: "Order of the steps",
    nodes: steps.map((step) => ({ id: step.id, view: viewOf(step) })),
    edges: steps.flatMap(({ id: to, after, on_failure }) => [
      ...after.map((from) => ({ from, to })),
      ...on_failure.map((from) => ({
        from,
        to,
        class: "dashed bad",
        label: h("div.edge-label", null, h("span", null, "on failure")),
      })),
    ]),
    nodeSize: { width: isNarrow() ? 150 : 176, height: 54 },
    labelSize: hasHandler ? { width: 64, height: 18 } : undefined,
  });
}
