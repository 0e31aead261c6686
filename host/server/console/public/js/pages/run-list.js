// A list of runs, of one job or of all, a page at a time.

/** @import { Schemas } from "../api.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { count, duration, fullMoment, moment, plural, secondsSince } from "../format.js";
import { links } from "../links.js";
import { refresh } from "../live.js";
import { button, card, emptyState, nothing, segments, table } from "../ui/parts.js";
import { badge, cause } from "../ui/status.js";

/** @typedef {Schemas["RunSummary"]} Run */

const STATUSES = { "": "All", failed: "Failed", running: "Running", queued: "Queued", missed: "Missed" };
const TRIGGERS = {
  schedule: "Schedule",
  "catch-up": "Catch-up",
  manual: "Manual",
  backfill: "Back-fill",
  resume: "Resumed",
};

/**
 * @param {string} job Empty for all jobs.
 * @param {number} limit
 */
export function runList(job, limit) {
  let status = "";
  /**
   * Where each page after the first begins, up to the one that is shown.
   * @type {number[]}
   */
  let starts = [];

  /** @type {(newStatus: string, newStarts: number[]) => void} */
  const turnTo = (newStatus, newStarts) => {
    [status, starts] = [newStatus, newStarts];
    void refresh();
  };

  /** @param {number | null} next */
  const pager = (next) =>
    h(
      "footer",
      null,
      button("Newer", () => turnTo(status, starts.slice(0, -1)), { "aria-disabled": starts.length === 0 }),
      button("Older", () => next && starts.at(-1) !== next && turnTo(status, [...starts, next]), {
        "aria-disabled": !next,
      }),
    );

  return {
    load: () => api.runs({ job, status, before: String(starts.at(-1) ?? ""), limit: String(limit) }),

    /** @param {Schemas["RunPage"]} page */
    view: ({ runs, next }) =>
      card(
        "History",
        segments("Which runs to list", STATUSES, status, (chosen) => turnTo(chosen, [])),
        runs.length > 0 ? runTable(runs, !job) : emptyState("clock", status ? `No ${status} runs` : "No runs yet"),
        (next || starts.length > 0) && pager(next),
      ),
  };
}

/**
 * @param {Run[]} runs
 * @param {boolean} withJob
 */
function runTable(runs, withJob) {
  return table(runs, (run) => run.id, [
    {
      name: "Run",
      class: "lead",
      cell: (run) => [
        h("a.name", { href: links.run(run.id) }, withJob ? `${run.job} #${run.id}` : `Run #${run.id}`),
        run.missed > 0 && h("small", null, `${plural(run.missed, "scheduled time")} skipped`),
        run.error && cause(run.error, run.status),
      ],
    },
    { name: "Status", class: "tight corner", cell: (run) => badge(run.status) },
    {
      name: "Trigger",
      class: "tight stacked",
      cell: (run) => [triggerText(run), run.trigger === "backfill" && h("small", null, ` for ${moment(run.date)}`)],
    },
    {
      name: "Started",
      class: "tight",
      cell: (run) => (run.status === "queued" ? nothing() : timeOf(run.started_at ?? run.date)),
    },
    { name: "Duration", class: "number", cell: (run) => elapsed(run) ?? nothing() },
    { name: "Rows written", class: "number", cell: (run) => (run.started_at ? count(run.rows) : nothing()) },
  ]);
}

/** @type {(time: string) => ReturnType<typeof h>} */
export const timeOf = (time) => h("time", { datetime: time, title: fullMoment(time) }, moment(time));

/** @param {Run} run */
export function triggerText({ trigger, requested_by }) {
  return `${TRIGGERS[trigger] ?? trigger}${requested_by ? `, by ${requested_by}` : ""}`;
}

/**
 * How long a run or a step took, or has taken so far.
 * @param {Run | Schemas["Step"]} work
 */
export function elapsed({ status, seconds, started_at }) {
  if (status === "running" && started_at) return duration(Math.max(1, Math.round(secondsSince(started_at))));
  return seconds == null ? null : duration(seconds);
}
