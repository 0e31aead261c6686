// Line icons on a grid of 16 by 16.

import { h } from "../dom.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";

const PATHS = {
  check: `${RING}M5.3 8.2l1.9 1.9 3.5-3.9`,
  cross: `${RING}M5.9 5.9l4.2 4.2m0-4.2-4.2 4.2`,
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  barred: `${RING}M3.7 12.3l8.6-8.6`,
  dash: `${RING}M5.5 8h5`,
  ring: RING,
  spinner: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  warning: "M8 2 1.5 13.5h13zM8 6.5v3m0 2v.01",
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5.5 3v10m5-10v10",
  stop: "M3.5 3.5h9v9h-9z",
  again: "M2.5 8a5.5 5.5 0 1 0 1.7-4L2.5 5.6m0-3.1v3.1h3.1",
  calendar: "M2.5 3.5h11v10h-11zM2.5 6.8h11M5.5 2v2.5m5-2.5v2.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8 3.2 3.2",
  chevron: "M4 6l4 4 4-4",
  plus: "M8 3v10M3 8h10",
  pulse: "M1.5 8.5h3L6.5 3l3 10 2-4.5h3",
  exchange: "M2.5 5h11M11 2.5 13.5 5 11 7.5M13.5 11h-11M5 8.5 2.5 11 5 13.5",
  box: "M8 1.8 2.5 4.7v6.6L8 14.2l5.5-2.9V4.7zM2.5 4.7 8 7.7l5.5-3M8 7.7v6.5",
  key: "M5 8a3 3 0 1 0 0 6 3 3 0 0 0 0-6zm2.2.8L13.5 2.5M11.3 4.7l2 2",
  database: "M3 4c0-2.7 10-2.7 10 0S3 6.7 3 4v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0",
  server: "M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75v.01m0 6.5v.01",
  file: "M9 1.8H3.5v12.4h9V5.3zM9 1.8v3.5h3.5",
  contrast: `${RING}M8 1.75v12.5M8 5h5.3M8 8h6M8 11h5.3`,
  leave: "M6.5 2.5h-4v11h4M6.5 8H14m-3-3 3 3-3 3",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  return h(
    "svg.icon",
    { class: name === "spinner" && "spinning", viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
}
