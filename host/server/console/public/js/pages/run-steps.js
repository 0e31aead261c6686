// The steps of a run, each with its task's graph.

/** @import { Schemas } from "../api.js" */
import { stepsDiagram } from "../diagram/steps.js";
import { taskDiagram } from "../diagram/task.js";
import { h } from "../dom.js";
import { capitalised, count, duration, plural } from "../format.js";
import { links } from "../links.js";
import { redraw } from "../live.js";
import { icon } from "../ui/icons.js";
import { withCode } from "../ui/markdown.js";
import { card, scrollToPart, table } from "../ui/parts.js";
import { mark, toneOf } from "../ui/status.js";
import { rejectedRows } from "./run-failure.js";
import { elapsed } from "./run-list.js";

/** @typedef {Schemas["Step"] & { path: string }} Step A step that knows its place among nested jobs, as `outer/inner`. */

/** Past this many steps, only those that run or have failed start open. */
const MOST_OPEN_STEPS = 8;
/** Rates are taken over about this long, since rows move in batches. */
const RATE_SECONDS = 5;

/**
 * @param {Schemas["Step"][]} steps
 * @returns {Step[]}
 */
export function allSteps(steps, prefix = "") {
  return steps.flatMap((step) => [
    { ...step, path: prefix + step.id },
    ...allSteps(step.steps, `${prefix}${step.id}/`),
  ]);
}

export function runSteps() {
  /** @type {Map<string, boolean>} */
  const opened = new Map();
  /** @type {Map<string, Schemas["Report"][]>} */
  const recentReports = new Map();

  /** @type {(path: string, open: boolean) => void} */
  const setOpen = (path, open) => {
    opened.set(path, open);
    redraw();
  };

  /** @param {Schemas["Step"]} step */
  function stepNode(step) {
    const onclick = () => {
      setOpen(step.id, true);
      scrollToPart(`step ${step.id}`);
    };
    const name = h("span.name", null, mark(step.status), h("strong", { title: step.id }, step.id));
    return h(
      "button.node",
      { type: "button", class: toneOf(step.status), onclick },
      name,
      h("small", null, outcome(step)),
    );
  }

  /**
   * @param {Step} step
   * @param {boolean} isOneOfFew
   */
  function stepSection(step, isOneOfFew) {
    const { path, report } = step;
    const open = opened.get(path) ?? (isOneOfFew || step.status === "running" || step.status === "failed");
    const title = [mark(step.status), h("strong", null, path)];
    const part = { "data-part": `step ${path}` };
    const toggle = { type: "button", "aria-expanded": open, onclick: () => setOpen(path, !open), ...part };
    const details = [
      step.file,
      outcome(step),
      step.reason,
      step.attempts > 1 && plural(step.attempts, "attempt"),
    ].filter(Boolean);
    const hasGraph = report !== null && report.nodes.length > 0;
    return h(
      "section.step",
      { key: path, "aria-label": `Step ${path}` },
      h(
        "header",
        null,
        h(
          "h3",
          null,
          hasGraph ? h("button", toggle, title, icon("chevron")) : h("span", { tabindex: -1, ...part }, title),
        ),
        h("span.muted", null, withCode(details.join(" · "))),
        step.agent && h("span.badge.plain", null, icon("server"), `Agent ${step.agent}`),
      ),
      hasGraph &&
        open &&
        taskDetails(
          step,
          report,
          recentReports.get(path)?.findLast(({ seconds }) => seconds <= report.seconds - RATE_SECONDS),
        ),
    );
  }

  return {
    /** @param {Schemas["Run"]} run */
    remember(run) {
      const isFirstSight = recentReports.size === 0;
      for (const { path, report, status } of allSteps(run.steps)) {
        // Someone who comes to a run in progress wants to see what is moving.
        if (isFirstSight && run.status === "running" && status === "succeeded") opened.set(path, false);
        if (!report) continue;
        // A retry starts its clock again, which drops the reports of the attempt before.
        const kept = recentReports
          .get(path)
          ?.filter(({ seconds }) => seconds < report.seconds && seconds > report.seconds - 2 * RATE_SECONDS);
        recentReports.set(path, [...(kept ?? []), report]);
      }
    },

    /** @param {Schemas["Run"]} run */
    view(run) {
      const steps = allSteps(run.steps);
      const isOrdered = run.steps.some((step) => step.after.length + step.on_failure.length > 0);
      return card(
        "Steps",
        null,
        isOrdered && stepsDiagram(run.steps, stepNode),
        steps.map((step) => stepSection(step, steps.length <= MOST_OPEN_STEPS)),
      );
    },
  };
}

/** @param {Schemas["Step"]} step */
function outcome(step) {
  if (step.reused) return "Done in an earlier run";
  const time = step.started_at && elapsed(step);
  if (!time) return capitalised(step.status);
  return `${capitalised(step.status)} ${{ running: "for", succeeded: "in" }[String(step.status)] ?? "after"} ${time}`;
}

/**
 * @param {Step} step
 * @param {Schemas["Report"]} report
 * @param {Schemas["Report"] | undefined} earlier
 */
function taskDetails(step, report, earlier) {
  return [
    taskDiagram(report, earlier),
    report.warnings.map((warning) => h("p.warning", null, icon("warning"), h("span.message", null, withCode(warning)))),
    // A failure shows its rejected rows at the top of the page.
    step.status !== "failed" && rejectedRows(report),
    h("details", null, h("summary", null, "Figures for each node"), nodeTable(report.nodes)),
  ];
}

/** @param {Schemas["Node"][]} nodes */
function nodeTable(nodes) {
  return table(nodes, (node) => node.id, [
    { name: "Node", class: "lead", cell: (node) => node.id },
    { name: "Component", cell: (node) => h("a", { href: links.component(node.type) }, node.type) },
    { name: "Phase", class: "number", cell: (node) => node.phase },
    { name: "Rows in", class: "number", cell: (node) => count(node.rows_in) },
    { name: "Rows out", class: "number", cell: (node) => count(node.rows_out) },
    { name: "Rejected", class: "number", cell: (node) => count(node.rows_rejected) },
    { name: "Busy", class: "number", cell: (node) => duration(node.busy_seconds) },
    { name: "Input wait", class: "number", cell: (node) => duration(node.waiting_for_input_seconds) },
    { name: "Output wait", class: "number", cell: (node) => duration(node.waiting_for_output_seconds) },
  ]);
}
