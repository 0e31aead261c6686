// A chart of bars, oldest first.

import { h } from "../dom.js";

/** With fewer bars than this, they keep their width and leave room on the left. */
const FEWEST_SLOTS = 24;

/**
 * @param {string} name
 * @param {{ value: number, tone: string, href?: string, label: string }[]} bars
 * @param {(value: number) => string} format
 */
export function barChart(name, bars, format) {
  const sorted = bars.map((bar) => bar.value).sort((one, other) => one - other);
  const top = roundedUp(sorted.at(-1) ?? 0);
  const width = `${100 / Math.max(bars.length, FEWEST_SLOTS)}%`;
  // The table of runs has the same figures and links, so the bars stay out of the keyboard's way.
  const links = bars.map(({ value, tone, href, label }) =>
    h(
      href ? "a" : "div",
      { key: href, href, class: tone, tabindex: href && -1, title: `${label}: ${format(value)}`, style: { width } },
      h("span", { style: { height: `${(100 * value) / top}%` } }),
    ),
  );
  return h(
    "figure.chart",
    { "aria-label": name },
    h("figcaption", null, name, h("strong", null, format(sorted[sorted.length >> 1] ?? 0)), h("small", null, "median")),
    h(
      "div.axis",
      { "aria-hidden": true },
      [format(top), format(top / 2), "0"].map((mark) => h("span", null, mark)),
    ),
    h("div.bars", null, links),
    h("small.range", null, bars.length > 1 && `${bars[0]?.label} – `, bars.at(-1)?.label),
  );
}

/**
 * A round number at or above the value, whose half is round too.
 * @param {number} value
 */
function roundedUp(value) {
  if (value <= 0) return 2;
  const step = 2 * 10 ** Math.floor(Math.log10(value / 2));
  return Math.ceil(value / step) * step;
}
