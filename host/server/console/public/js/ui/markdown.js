// The part of Markdown that components describe themselves in: paragraphs, lists, tables and code. The rest stays text.

import { h } from "../dom.js";
import { table } from "./parts.js";

/** @param {string} text */
export function markdown(text) {
  return text
    .split(/^```.*\n?/m)
    .map((part, index) =>
      index % 2 ? h("pre.code", null, part) : part.split(/\n\s*\n/).map((lines) => block(lines.trim())),
    );
}

/**
 * Sets what is between backticks as code, as the engine's messages expect too.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", null, part) : part));
}

/** @param {string} text */
function block(text) {
  if (text.startsWith("|")) {
    const [names = [], , ...rows] = text.split("\n").map(cells);
    const columns = names.map((name, at) => ({
      name: name.replaceAll("`", ""),
      class: at === 0 ? "lead" : "long",
      cell: (/** @type {string[]} */ row) => withCode(row[at] ?? ""),
    }));
    return table(rows, (_, index) => index, columns);
  }
  const [lead, ...items] = text.split(/^- /m);
  return [
    lead && h("p", null, withCode(lead)),
    items.length > 0 &&
      h(
        "ul",
        null,
        items.map((item) => h("li", null, withCode(item))),
      ),
  ];
}

/** @type {(line: string) => string[]} */
const cells = (line) =>
  line
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim().replaceAll("\\|", "|"));
