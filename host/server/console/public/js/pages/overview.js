// Every job, failures first.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
import { api, messageOf } from "../api.js";
import { h } from "../dom.js";
import { count, matches, plural } from "../format.js";
import { links } from "../links.js";
import { redraw } from "../live.js";
import { hasRole } from "../session.js";
import { withCode } from "../ui/markdown.js";
import { button, card, emptyState, iconButton, notice, pageHeader, searchBox, table } from "../ui/parts.js";
import { badge, cause } from "../ui/status.js";
import { toast } from "../ui/toast.js";
import { askToRun } from "./job-actions.js";
import { history, lastRun, nextRun, scheduleText } from "./job-parts.js";

/** @typedef {Schemas["JobSummary"]} Job */
/** @typedef {{ name: string, tone: string, holds: (job: Job) => boolean }} Group */

const JOBS_AT_A_TIME = 100;

/** @type {(job: Job) => boolean} */
const needsAttention = (job) => ["broken", "failed", "overdue"].includes(job.state);

/** @type {[Group, ...Group[]]} */
const GROUPS = [
  { name: "All jobs", tone: "", holds: () => true },
  { name: "Need attention", tone: "bad", holds: needsAttention },
  { name: "Running", tone: "busy", holds: (job) => job.running !== null },
  { name: "Paused", tone: "", holds: (job) => job.paused },
];

/** It outlives the page, so that coming back from a job finds the same list. */
const filter = { group: GROUPS[0], search: "", limit: JOBS_AT_A_TIME };

/** @param {Partial<typeof filter>} change */
function setFilter(change) {
  Object.assign(filter, { limit: JOBS_AT_A_TIME }, change);
  redraw();
}

/** @returns {Page<Schemas["Overview"]>} */
export function overviewPage() {
  return {
    title: "Overview",
    load: api.overview,
    secondsFresh: ({ jobs }) => (jobs.length > JOBS_AT_A_TIME ? 5 : 2),
    view: ({ jobs, broken_files }) => [
      pageHeader({ title: "Overview", summary: jobs.length > 0 && verdict(jobs) }),
      jobs.length > 0 &&
        h(
          "div.tiles",
          { role: "group", "aria-label": "Which jobs to list" },
          GROUPS.map((group) => tile(group, jobs)),
        ),
      broken_files.length > 0 && brokenFiles(broken_files),
      card(
        "Jobs",
        jobs.length > 0 && searchBox("Search jobs", filter.search, (search) => setFilter({ search })),
        jobList(jobs),
      ),
    ],
  };
}

/** @param {Job[]} jobs */
function verdict(jobs) {
  const troubled = jobs.filter(needsAttention).length;
  if (troubled === 0) return "No job needs attention.";
  return `${count(troubled)} of ${plural(jobs.length, "job")} ${troubled === 1 ? "needs" : "need"} attention.`;
}

/**
 * @param {Group} group
 * @param {Job[]} jobs
 */
function tile(group, jobs) {
  const size = jobs.filter(group.holds).length;
  const props = { type: "button", "aria-pressed": filter.group === group, onclick: () => setFilter({ group }) };
  return h(
    "button.tile",
    props,
    h("span", null, group.name),
    " ",
    h("strong", { class: size > 0 && group.tone }, count(size)),
  );
}

/** @param {Schemas["BrokenFile"][]} files */
function brokenFiles(files) {
  const items = files.map(({ file, problems }) =>
    h(
      "details",
      { key: file, open: files.length === 1 },
      h("summary", null, file),
      problems.map((problem) => h("p.message", null, withCode(problem))),
    ),
  );
  return notice("warn", `${plural(files.length, "file")} cannot be read`, items);
}

/** @param {Job[]} jobs */
function jobList(jobs) {
  if (jobs.length === 0) {
    return emptyState("file", "No jobs yet", [
      "Save a file with a ",
      h("code", null, "<job>"),
      " in the served folder, and it appears here.",
    ]);
  }
  const found = jobs.filter(
    (job) => filter.group.holds(job) && matches(filter.search, job.name, job.description, job.file, job.state),
  );
  if (found.length === 0) {
    return emptyState("search", "No job matches", "Try other words, or another group of jobs.");
  }
  const rows = table(found.slice(0, filter.limit), (job) => job.name, [
    { name: "Job", class: "lead", cell: nameCell },
    { name: "State", class: "tight", cell: (job) => badge(job.state) },
    { name: "Recent runs", class: "tight", cell: history },
    { name: "Last run", class: "tight stacked", cell: lastRun },
    { name: "Next run", class: "tight stacked", cell: nextRun },
    hasRole("operator") && { name: "Actions", class: "buttons corner", cell: runButton },
  ]);
  const more = button("Show more", () => setFilter({ limit: filter.limit + JOBS_AT_A_TIME }));
  return [
    rows,
    found.length > filter.limit && h("footer", null, `${count(filter.limit)} of ${count(found.length)}`, more),
  ];
}

/** @param {Job} job */
function nameCell(job) {
  const problem = job.problems[0] ?? (job.state === "failed" && job.last_run?.error);
  return [
    h("a.name", { href: links.job(job.name) }, job.name),
    h(
      "small.line",
      { title: job.description },
      scheduleText(job) ?? job.file,
      job.description && ` · ${job.description}`,
    ),
    problem && cause(problem, job.state),
  ];
}

/** @param {Job} job */
function runButton({ name, state }) {
  const open = () => api.job(name).then(askToRun, (failure) => toast(messageOf(failure), "bad"));
  return state !== "broken" && iconButton(`Run ${name} now`, "play", open);
}
