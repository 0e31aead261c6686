// One job: its steps, trends and runs.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
import { api } from "../api.js";
import { stepsDiagram } from "../diagram/steps.js";
import { h } from "../dom.js";
import { duration, plural } from "../format.js";
import { links } from "../links.js";
import { hasRole } from "../session.js";
import { withCode } from "../ui/markdown.js";
import { card, facts, notice, pageHeader } from "../ui/parts.js";
import { badge, toneOf } from "../ui/status.js";
import { jobActions } from "./job-actions.js";
import { lastRun, nextRun, scheduleText } from "./job-parts.js";
import { runList } from "./run-list.js";
import { trendCharts } from "./trends.js";

const MISSED_RUNS = { skip: "Skipped", last: "The last is made up", all: "All are made up" };

/**
 * @param {string} name
 * @returns {Page<{ job: Schemas["Job"], runs: Schemas["RunPage"], trends: Schemas["Trends"] }>}
 */
export function jobPage(name) {
  const list = runList(name, 15);
  const charts = trendCharts(name);
  return {
    title: name,
    async load() {
      const [job, runs] = await Promise.all([api.job(name), list.load()]);
      return { job, runs, trends: await charts.load(job.last_run?.id) };
    },
    secondsFresh: () => 2,
    view: ({ job, runs, trends }) => [
      pageHeader({
        title: job.name,
        trail: [["Overview", links.overview]],
        beside: badge(job.state),
        summary: job.description,
        actions: hasRole("operator") && jobActions(job),
      }),
      facts({
        Schedule: scheduleText(job),
        "Next run": (job.schedule || job.running) && nextRun(job),
        "Last run": lastRun(job),
        "Missed runs": job.schedule && MISSED_RUNS[job.schedule.missed],
        File: job.file,
      }),
      trouble(job),
      job.steps.length > 0 && card("Steps", null, stepsDiagram(job.steps, stepView)),
      charts.view(trends),
      list.view(runs),
    ],
  };
}

/** @param {Schemas["Job"]} job */
function trouble({ state, problems, last_run }) {
  if (state === "broken") {
    const messages = problems.map((problem) => h("p.message", null, withCode(problem)));
    return notice("bad", "The files of this job have mistakes", messages);
  }
  if (state !== "failed" || !last_run || toneOf(last_run.status) !== "bad") return null;
  const link = h("p", null, h("a", { href: links.run(last_run.id) }, `See run #${last_run.id}`));
  return notice("bad", "The last run failed", h("p.message", null, withCode(last_run.error ?? "")), link);
}

/** @param {Schemas["StepPlan"]} step */
function stepView({ id, kind, file, retries, timeout_seconds }) {
  const limits = [
    retries > 0 && `up to ${plural(retries + 1, "attempt")}`,
    timeout_seconds && `${duration(timeout_seconds)} limit`,
  ];
  const details = [file ?? kind, ...limits].filter(Boolean).join(" · ");
  return h(
    "div.node",
    null,
    h("div.name", null, h("strong", { title: id }, id), h("span.kind", null, kind)),
    h("small", { title: details }, details),
  );
}
