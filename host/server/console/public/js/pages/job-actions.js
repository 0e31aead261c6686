// What an operator can do to a job.

/** @import { Params, Schemas } from "../api.js" */
import { api } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { links } from "../links.js";
import { act, refresh } from "../live.js";
import { field, openDialog, textOf } from "../ui/dialog.js";
import { button } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

/** @typedef {Schemas["Job"]} Job */

/** @param {Job} job */
export function jobActions(job) {
  const togglePause = () =>
    job.paused
      ? act(api.controlJob(job.name, "unpause"), "The schedule goes on.")
      : act(api.controlJob(job.name, "pause"), "The schedule is paused.");
  return [
    job.queued > 0 && button("Cancel all", () => askToCancelAll(job), { icon: "stop" }),
    job.schedule &&
      button(job.paused ? "Unpause" : "Pause", togglePause, { icon: job.paused ? "play" : "pause", key: "pause" }),
    job.state !== "broken" && [
      button("Back-fill", () => askToBackfill(job), { icon: "calendar" }),
      button("Run now", () => askToRun(job), { icon: "play", class: "primary" }),
    ],
  ];
}

/** @param {Job} job */
export function askToRun(job) {
  openDialog({
    title: `Run ${job.name}`,
    content: [
      job.running && h("p.muted", null, "The job is running, so this run will wait for its turn."),
      job.params.map(paramField),
      field("Date", { name: "date", type: "date" }, [
        "The day that ",
        h("code", null, "${date:…}"),
        " stands for. Leave it empty for now.",
      ]),
    ],
    confirm: "Run",
    async submit(values) {
      const run = await api.runJob(job.name, {
        params: changedParams(job.params, values),
        date: textOf(values, "date") || undefined,
      });
      location.hash = links.run(run.id);
    },
  });
}

/** @param {Job} job */
function askToBackfill(job) {
  const times = job.schedule?.cron ? "scheduled time" : "day";
  openDialog({
    title: `Back-fill ${job.name}`,
    content: [
      h("p.muted", null, `Queues a run for each ${times} in the range, oldest first, each with its own date.`),
      h(
        "div.pair",
        null,
        field("First day", { name: "from", type: "date", required: true }),
        field("Last day", { name: "to", type: "date", required: true }),
      ),
      job.params.map(paramField),
    ],
    confirm: "Queue the runs",
    async submit(values) {
      const range = { from: textOf(values, "from"), to: textOf(values, "to") };
      const { runs } = await api.backfill(job.name, { ...range, params: changedParams(job.params, values) });
      toast(`Queued ${plural(runs.length, "run")}.`);
      void refresh();
    },
  });
}

/** @param {Job} job */
function askToCancelAll(job) {
  openDialog({
    title: `Cancel the runs of ${job.name}?`,
    content: h("p.muted", null, `This stops the run in progress, and drops ${plural(job.queued, "queued run")}.`),
    confirm: "Cancel the runs",
    dangerous: true,
    submit: () => act(api.controlJob(job.name, "cancel"), "The runs are being cancelled."),
  });
}

/** @param {Schemas["Param"]} param */
export function paramField({ name, description, default: value, required, secret }) {
  const placeholder = secret && !required ? "Leave it empty for the default" : null;
  return field(
    name,
    { name: `param ${name}`, type: secret ? "password" : "text", value, required, placeholder },
    description,
  );
}

/**
 * A default is left to the job, since it may hold references that only the job resolves.
 * @param {Schemas["Param"][]} params
 * @param {FormData} values
 * @returns {Params}
 */
export function changedParams(params, values) {
  const typed = params.map((param) => ({ ...param, value: textOf(values, `param ${param.name}`) }));
  return Object.fromEntries(
    typed.filter((param) => param.value !== (param.default ?? "")).map(({ name, value }) => [name, value]),
  );
}
