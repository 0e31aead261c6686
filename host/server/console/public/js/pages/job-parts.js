// What the overview and a job's page both say about a job.

/** @import { Schemas } from "../api.js" */
import { h } from "../dom.js";
import { capitalised, duration, moment } from "../format.js";
import { links } from "../links.js";
import { nothing, when } from "../ui/parts.js";
import { toneOf } from "../ui/status.js";

/** @typedef {Schemas["JobSummary"]} Job */

const HISTORY_LENGTH = 15;

/** @param {Job} job */
export function scheduleText({ schedule, state }) {
  if (!schedule) return state === "broken" ? null : "On demand";
  if (schedule.every) return `Every ${schedule.every}`;
  const minutes = /^\*(?:\/(2|3|5|10|15|20|30))? \* \* \* \*$/.exec(schedule.cron ?? "");
  if (minutes) return `Every ${minutes[1] ?? 1}m`;
  const [, minute, hour, days] = /^(\d\d?) (\d\d?) \* \* (\*|1-5)$/.exec(schedule.cron ?? "") ?? [];
  if (!minute || !hour) return [h("code", null, schedule.cron), ` ${schedule.zone}`];
  return `${days === "*" ? "Daily" : "Weekdays"} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")} ${schedule.zone}`;
}

/** @param {Job} job */
export function lastRun({ last_run: run }) {
  if (!run) return h("span.muted", null, "Never");
  return [
    h("a", { href: links.run(run.id) }, when(run.started_at ?? run.date)),
    run.seconds != null && h("small", null, ` took ${duration(run.seconds)}`),
  ];
}

/** @param {Job} job */
export function nextRun({ running, queued, paused, next_run_at }) {
  const waiting = queued > 0 && h("small", null, ` ${queued} queued`);
  if (running) return [h("a", { href: links.run(running) }, "Running now"), waiting];
  return [paused ? "Paused" : when(next_run_at), waiting];
}

/**
 * A bar for each recent run, as tall as it was long. The job's page lists the same runs for the keyboard.
 * @param {Job} job
 */
export function history({ recent }) {
  if (recent.length === 0) return nothing();
  const longest = Math.max(...recent.map((run) => run.seconds ?? 0));
  const bars = recent.toReversed().map(({ id, status, started_at, seconds }) => {
    const title = [capitalised(status), moment(started_at), seconds && duration(seconds)].filter(Boolean).join(", ");
    const height = `${seconds ? 35 + (65 * seconds) / longest : 35}%`;
    return h(
      "a",
      { key: id, href: links.run(id), class: toneOf(status), title, tabindex: -1 },
      h("span", { style: { height } }),
    );
  });
  return h(
    "div.history",
    null,
    Array.from({ length: HISTORY_LENGTH - bars.length }, () => h("span")),
    bars,
  );
}
