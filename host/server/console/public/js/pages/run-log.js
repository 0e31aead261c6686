// A run's log, read on from where it was left.

import { api } from "../api.js";
import { h } from "../dom.js";
import { count, matches } from "../format.js";
import { redraw } from "../live.js";
import { card, emptyState, searchBox } from "../ui/parts.js";

const MOST_LINES = 5000;
const MOST_REQUESTS_AT_A_TIME = 10;
const LINES_IN_A_FULL_ANSWER = 1000;

/** @param {string} id */
export function runLog(id) {
  /** @type {{ number: number, text: string }[]} */
  let lines = [];
  let next = 0;
  let complete = false;
  let search = "";

  /** @param {string} text */
  function setSearch(text) {
    search = text;
    redraw();
  }

  return {
    isComplete: () => complete,

    async load() {
      for (let request = 0; request < MOST_REQUESTS_AT_A_TIME && !complete; request++) {
        const from = next;
        const part = await api.log(id, from);
        // Another load has added these lines meanwhile.
        if (from !== next) return;
        lines = [...lines, ...part.lines.map((text, index) => ({ number: from + index, text }))].slice(-MOST_LINES);
        ({ next, complete } = part);
        if (part.lines.length < LINES_IN_A_FULL_ANSWER) return;
      }
    },

    view() {
      if (lines.length === 0)
        return card("Log", null, emptyState("file", complete ? "The log is empty" : "Nothing logged yet"));
      const found = lines.filter(({ text }) => matches(search, text));
      const rows = found.map(({ number, text }) => h("div", { key: number, class: toneOfLine(text) }, text));
      return card(
        "Log",
        searchBox("Search the log", search, setSearch),
        h(
          "div.log",
          { tabindex: 0, role: "group", "aria-label": "Lines of the log" },
          h("div", null, found.length > 0 ? rows : "No line matches."),
        ),
        next > lines.length &&
          h("footer", null, `The last ${count(lines.length)} of ${count(next)} lines. The API has them all.`),
      );
    },
  };
}

/** @param {string} line */
function toneOfLine(line) {
  const level = /\b(ERROR|WARN|INFO|DEBUG)\b/i.exec(line)?.[1]?.toUpperCase() ?? "";
  return { ERROR: "bad", WARN: "warn" }[level];
}
