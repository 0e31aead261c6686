// The pieces that every page is made of.

/** @import { Child, Props } from "../dom.js" */
/** @import { IconName } from "./icons.js" */
import { h } from "../dom.js";
import { fullMoment, relative } from "../format.js";
import { icon } from "./icons.js";

/**
 * @param {{ title: Child, trail?: [string, string][], beside?: Child, summary?: Child, actions?: Child }} parts
 *   `trail` holds the name and address of each page above this one.
 */
export function pageHeader({ title, trail, beside, summary, actions }) {
  return h(
    "header.page-header",
    null,
    trail &&
      h(
        "nav.trail",
        { "aria-label": "Breadcrumb" },
        trail.map(([name, href]) => h("a", { href }, name)),
      ),
    h(
      "div.page-title",
      null,
      h("div.heading", null, h("h1", { tabindex: -1 }, title), beside),
      summary && h("p.muted", null, summary),
    ),
    h("div.actions", null, actions),
  );
}

/** @type {(title: string, aside: Child, ...content: Child[]) => Child} */
export const card = (title, aside, ...content) =>
  h("section.card", { key: title, "aria-label": title }, h("header", null, h("h2", null, title), aside), content);

/** @type {(picture: IconName, title: string, advice?: Child, action?: Child) => Child} */
export const emptyState = (picture, title, advice, action) =>
  h("div.empty", { key: "empty" }, icon(picture), h("strong", null, title), h("p", null, advice), action);

/** @type {(tone: "bad" | "warn", title: string, ...content: Child[]) => Child} */
export const notice = (tone, title, ...content) =>
  h(
    "section.notice",
    { class: tone, key: title, "aria-label": title },
    icon("warning"),
    h("div", null, h("h2", null, title), content),
  );

/** @type {(label: string, onclick: (event: Event) => unknown, look?: { icon?: IconName } & Props) => Child} */
export const button = (label, onclick, { icon: picture, ...props } = {}) =>
  h("button.button", { type: "button", key: label, onclick, ...props }, picture && icon(picture), label);

/** @type {(label: string, picture: IconName, onclick: () => unknown) => Child} */
export const iconButton = (label, picture, onclick) =>
  h("button.button.quiet", { type: "button", "aria-label": label, title: label, onclick }, icon(picture));

export const brand = () => h("div.brand", null, h("img", { src: "icon.svg", alt: "" }), "Flowgate");

/**
 * A row of buttons, one of which is chosen.
 * @type {(name: string, labels: Record<string, string>, chosen: string, choose: (value: string) => void) => Child}
 */
export const segments = (name, labels, chosen, choose) =>
  h(
    "div.segments",
    { role: "group", "aria-label": name },
    Object.entries(labels).map(([value, label]) =>
      h("button", { type: "button", "aria-pressed": value === chosen, onclick: () => choose(value) }, label),
    ),
  );

/** @type {(time: string | null | undefined) => Child} */
export const when = (time) =>
  time ? h("time", { datetime: time, title: fullMoment(time) }, relative(time)) : nothing();

export const nothing = () => h("span.muted", null, "–");

/** @type {(names: string[]) => Child} */
export const chips = (names) =>
  h(
    "span.chips",
    null,
    names.map((name) => [h("code", null, name), " "]),
  );

/**
 * Labelled values; one that is absent is left out.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const present = Object.entries(values).filter(([, value]) => value);
  return h(
    "dl.facts",
    null,
    present.map(([label, value]) => h("div", { key: label }, h("dt", null, label), h("dd", null, value))),
  );
}

/**
 * @param {string} label
 * @param {string} value
 * @param {(text: string) => void} onChange
 */
export function searchBox(label, value, onChange) {
  /** @param {{ target: HTMLInputElement }} event */
  const oninput = ({ target }) => onChange(target.value);
  const props = { type: "search", placeholder: label, "aria-label": label, "aria-keyshortcuts": "/", value, oninput };
  return h("div.search", null, icon("search"), h("input", props), h("kbd", { "aria-hidden": true }, "/"));
}

/**
 * @template Row
 * @typedef {{ name: string, cell: (row: Row) => Child, class?: string }} Column
 *   The classes are `number`, `tight`, `buttons`, and `lead` for the cell that heads its row on a narrow screen.
 */

/**
 * On a narrow screen, each row becomes a block of labelled values.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row, index: number) => string | number} keyOf
 * @param {(Column<Row> | false)[]} wanted
 */
export function table(rows, keyOf, wanted) {
  const columns = wanted.filter((column) => column !== false);
  const headings = columns.map((column) =>
    h("th", { scope: "col", class: column.class }, h("span", null, column.name)),
  );
  /** @param {Row} row */
  const cells = (row) =>
    columns.map((column) => h("td", { class: column.class, "data-label": column.name }, column.cell(row)));
  return h(
    "table.table",
    null,
    h("thead", null, h("tr", null, headings)),
    h(
      "tbody",
      null,
      rows.map((row, index) => h("tr", { key: keyOf(row, index) }, cells(row))),
    ),
  );
}

/**
 * Moves the view and the focus to the element with this `data-part`. A link cannot, since the address names the page.
 * @param {string} part
 */
export function scrollToPart(part) {
  const target = /** @type {HTMLElement | null} */ (document.querySelector(`[data-part="${CSS.escape(part)}"]`));
  target?.scrollIntoView();
  target?.focus({ preventScroll: true });
}
