// One run, live while it lasts.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
/** @import { Step } from "./run-steps.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { links } from "../links.js";
import { act } from "../live.js";
import { hasRole } from "../session.js";
import { openDialog } from "../ui/dialog.js";
import { button, card, chips, emptyState, facts, pageHeader, table } from "../ui/parts.js";
import { badge } from "../ui/status.js";
import { changedParams, paramField } from "./job-actions.js";
import { failures } from "./run-failure.js";
import { elapsed, timeOf, triggerText } from "./run-list.js";
import { runLog } from "./run-log.js";
import { allSteps, runSteps } from "./run-steps.js";

/** @typedef {Schemas["Run"]} Run */

const HIDDEN_SECRET = "***";

/** @type {(run: Run) => boolean} */
const isOver = ({ status }) => status !== "queued" && status !== "running";

/**
 * @param {string} id
 * @returns {Page<Run>}
 */
export function runPage(id) {
  const log = runLog(id);
  const steps = runSteps();
  return {
    title: `Run #${id}`,
    async load() {
      const [run] = await Promise.all([api.run(id), log.load()]);
      steps.remember(run);
      return run;
    },
    secondsFresh: (run) => (isOver(run) && log.isComplete() ? 15 : 1),
    view: (run) => [
      pageHeader({
        title: `Run #${run.id}`,
        trail: [
          ["Overview", links.overview],
          [run.job, links.job(run.job)],
        ],
        beside: h("span", { role: "status" }, badge(run.status)),
        actions: hasRole("operator") && [
          run.can_cancel && button("Cancel", () => askToCancel(run), { icon: "stop" }),
          run.can_resume && button("Resume", () => askToResume(run), { icon: "again", class: "primary" }),
        ],
      }),
      runFacts(run),
      failures(run, allSteps(run.steps)),
      run.started_at
        ? [run.steps.length > 0 && steps.view(run), committed(run, allSteps(run.steps)), log.view()]
        : h("div.card", null, neverStarted(run)),
    ],
  };
}

/** @param {Run} run */
function runFacts(run) {
  const params = Object.entries(run.params).map(([name, value]) => `${name}=${value}`);
  return facts({
    Trigger: triggerText(run),
    Resumes: run.resumed_from && h("a", { href: links.run(run.resumed_from) }, `Run #${run.resumed_from}`),
    "For the date": timeOf(run.date),
    Started: run.started_at && timeOf(run.started_at),
    Duration: elapsed(run),
    "Rows written": run.started_at && isOver(run) && count(run.rows),
    Rejected: run.rows_rejected > 0 && count(run.rows_rejected),
    Parameters: params.length > 0 && chips(params),
  });
}

/** @param {Run} run */
function neverStarted({ status, missed }) {
  if (status === "queued")
    return emptyState(
      "clock",
      "Waiting for its turn",
      "It starts once the job's earlier runs have ended and the server has room.",
    );
  return emptyState(
    "dash",
    "This run never started",
    missed > 0 && `It stands for ${plural(missed, "scheduled time")} that passed without a run.`,
  );
}

/**
 * @param {Run} run
 * @param {Step[]} steps
 */
function committed(run, steps) {
  const targets = steps
    .filter((step) => step.kind !== "job" && !step.reused)
    .flatMap(({ path, committed }) => committed.map((target) => ({ path, target })));
  return card(
    "Committed targets",
    targets.length === 0 && h("span.muted", null, isOver(run) ? "None" : "None so far"),
    targets.length > 0 &&
      table(targets, (_, index) => index, [
        { name: "Target", class: "long", cell: ({ target }) => h("samp", null, target) },
        { name: "Step", cell: ({ path }) => path },
      ]),
  );
}

/** @param {Run} run */
function askToCancel(run) {
  openDialog({
    title: `Cancel run #${run.id}?`,
    content: h("p.muted", null, "Tasks in progress stop, and commit nothing more. What is already committed stays."),
    confirm: "Cancel the run",
    dangerous: true,
    submit: () => act(api.cancel(run.id), "The run is being cancelled."),
  });
}

/** @param {Run} run */
function askToResume(run) {
  const names = Object.keys(run.params).filter((name) => run.params[name] === HIDDEN_SECRET);
  const secrets = names.map((name) => ({ name, description: null, default: null, required: true, secret: true }));
  openDialog({
    title: `Resume run #${run.id}`,
    content: [
      h(
        "p.muted",
        null,
        "Runs the steps that did not succeed, with the same date and parameters.",
        secrets.length > 0 && " Secrets are not stored, so give them again.",
      ),
      secrets.map(paramField),
    ],
    confirm: "Resume",
    async submit(values) {
      location.hash = links.run((await api.resume(run.id, changedParams(secrets, values))).id);
    },
  });
}
