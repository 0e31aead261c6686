// A line that says how an action went. Screen readers announce it.

import { h, render } from "../dom.js";
import { icon } from "./icons.js";

const SHOWN_MILLISECONDS = { good: 4000, bad: 10000 };
const region = /** @type {HTMLElement} */ (document.getElementById("toasts"));
let timer = 0;

/**
 * @param {string} message
 * @param {"good" | "bad"} tone
 */
export function toast(message, tone = "good") {
  render(region, h("p.toast", { class: tone, key: message }, icon(tone === "good" ? "check" : "warning"), message));
  clearTimeout(timer);
  timer = setTimeout(() => render(region, null), SHOWN_MILLISECONDS[tone]);
}
