// The runs of all jobs.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
import { pageHeader } from "../ui/parts.js";
import { runList } from "./run-list.js";

/** @returns {Page<Schemas["RunPage"]>} */
export function runsPage() {
  const list = runList("", 50);
  return {
    title: "Runs",
    load: list.load,
    secondsFresh: () => 3,
    view: (page) => [pageHeader({ title: "Runs", summary: "The runs of every job, newest first." }), list.view(page)],
  };
}
