// How jobs, runs, steps and subscriptions stand. Each state has a word and a shape as well as a colour.

/** @import { IconName } from "./icons.js" */
import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { icon } from "./icons.js";
import { withCode } from "./markdown.js";

/** @type {Record<string, [tone: string, picture: IconName]>} */
const LOOKS = {
  succeeded: ["good", "check"],
  approved: ["good", "check"],
  running: ["busy", "spinner"],
  failed: ["bad", "cross"],
  interrupted: ["bad", "cross"],
  broken: ["bad", "warning"],
  overdue: ["warn", "clock"],
  missed: ["warn", "dash"],
  requested: ["warn", "clock"],
  queued: ["plain", "clock"],
  paused: ["plain", "pause"],
  cancelled: ["plain", "barred"],
  revoked: ["plain", "barred"],
  skipped: ["plain", "dash"],
};

/** @type {(status: string) => string} */
export const toneOf = (status) => LOOKS[status]?.[0] ?? "plain";

/** @type {(status: string) => ReturnType<typeof icon>} */
const pictureOf = (status) => icon(LOOKS[status]?.[1] ?? "ring");

/** @param {string} status */
export function badge(status) {
  return h("span.badge", { class: toneOf(status) }, pictureOf(status), capitalised(status));
}

/**
 * The shape alone, where there is no room for the word.
 * @param {string} status
 */
export function mark(status) {
  return h(
    "span.mark",
    { class: toneOf(status), role: "img", "aria-label": status, title: capitalised(status) },
    pictureOf(status),
  );
}

/**
 * The first line of what went wrong, for a row of a list.
 * @param {string} message
 * @param {string} status
 */
export function cause(message, status) {
  return h("small.cause", { class: toneOf(status), title: message }, withCode(message.split("\n")[0] ?? ""));
}
