// Why a run failed: the step, the node, the cause, and a sample of the rejected rows.

/** @import { Schemas } from "../api.js" */
/** @import { Step } from "./run-steps.js" */
import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { withCode } from "../ui/markdown.js";
import { notice, nothing, table } from "../ui/parts.js";

/** @type {Record<string, string>} */
const CLASSES = {
  configuration: "The task has a mistake.",
  data: "The data is at fault.",
  transient: "The fault may pass, so a retry may succeed.",
  internal: "Flowgate or a plug-in is at fault.",
};

/**
 * @param {Schemas["Run"]} run
 * @param {Step[]} steps
 */
export function failures(run, steps) {
  // A nested job only repeats the failures of its steps.
  const failed = steps.filter(
    (step) => step.status === "failed" && !step.steps.some(({ status }) => status === "failed"),
  );
  if (failed.length > 0) return failed.map(stepFailure);
  const tone = run.status === "failed" || run.status === "interrupted" ? "bad" : "warn";
  return (
    run.error &&
    notice(
      tone,
      run.status === "failed" ? "The run failed" : `The run was ${run.status}`,
      h("p.message", null, withCode(run.error)),
    )
  );
}

/** @param {Step} step */
function stepFailure({ path, error, report }) {
  const [problem] = report?.problems ?? [];
  return notice(
    "bad",
    `Step ${path} failed${problem?.node ? ` at node ${problem.node}` : ""}`,
    h("p.message", null, withCode(error ?? report?.error ?? "")),
    problem && h("small", null, CLASSES[problem.class]),
    report && rejectedRows(report),
  );
}

/** @param {Schemas["Report"]} report */
export function rejectedRows({ nodes }) {
  const sample = nodes.flatMap((node) => node.rejects.map((reject) => ({ ...reject, node: node.id })));
  if (sample.length === 0) return null;
  const total = nodes.reduce((sum, node) => sum + node.rows_rejected, 0);
  return h(
    "div.rejects",
    null,
    h(
      "p",
      null,
      h("strong", null, plural(total, "rejected row")),
      total > sample.length && `, of which these are the first ${count(sample.length)}`,
    ),
    table(sample, (_, index) => index, [
      {
        name: "Where",
        class: "stacked",
        cell: ({ node, file, row }) => [`${file || "row"}${file ? ":" : " "}${row}`, h("small", null, ` node ${node}`)],
      },
      { name: "Field", cell: ({ field }) => field || nothing() },
      { name: "Reason", class: "long", cell: ({ reason }) => withCode(reason) },
      { name: "Row as read", class: "long", cell: ({ raw }) => h("samp", null, raw) },
    ]),
  );
}
