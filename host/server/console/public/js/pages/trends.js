// A job's durations and rows over time, by run or by day.

/** @import { Schemas } from "../api.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { compact, duration, moment } from "../format.js";
import { links } from "../links.js";
import { redraw } from "../live.js";
import { barChart } from "../ui/chart.js";
import { card, emptyState, segments } from "../ui/parts.js";
import { toneOf } from "../ui/status.js";

/** @typedef {{ label: string, tone: string, href?: string, seconds: number, rows: number }} Point */

const DAYS = 90;
const MOST_RUNS = 60;

/** @param {string} job */
export function trendCharts(job) {
  let unit = "run";
  /** @type {{ after: number | undefined, trends: Schemas["Trends"] } | undefined} */
  let known;

  /** @param {string} chosen */
  function choose(chosen) {
    unit = chosen;
    redraw();
  }

  return {
    /**
     * They change only when a run ends.
     * @param {number | undefined} lastRun
     */
    async load(lastRun) {
      if (!known || known.after !== lastRun) known = { after: lastRun, trends: await api.trends(job, DAYS) };
      return known.trends;
    },

    /** @param {Schemas["Trends"]} trends */
    view({ runs, days }) {
      if (runs.length === 0)
        return card(
          "Trends",
          null,
          emptyState("pulse", "Nothing to chart yet", "Durations and rows appear here once a run has ended."),
        );
      const points = unit === "run" ? runs.slice(-MOST_RUNS).map(runPoint) : days.map(dayPoint);
      return card(
        "Trends",
        segments("What a bar stands for", { run: "By run", day: "By day" }, unit, choose),
        h(
          "div.charts",
          null,
          barChart(
            unit === "run" ? "Duration" : "Mean duration",
            points.map((point) => ({ ...point, value: point.seconds })),
            duration,
          ),
          barChart(
            "Rows written",
            points.map((point) => ({ ...point, value: point.rows })),
            compact,
          ),
        ),
      );
    },
  };
}

/** @type {(run: Schemas["RunSummary"]) => Point} */
const runPoint = ({ id, status, started_at, date, seconds, rows }) => ({
  label: moment(started_at ?? date),
  tone: toneOf(status),
  href: links.run(id),
  seconds: seconds ?? 0,
  rows,
});

/** @type {(day: Schemas["Trends"]["days"][number]) => Point} */
const dayPoint = ({ day, failed, seconds, rows }) => ({
  label: day,
  tone: failed > 0 ? "bad" : "good",
  seconds,
  rows,
});
