// Keeps one page on screen: loads its data, draws it, and loads it again while the tab is visible.

/** @import { Child } from "./dom.js" */
import { messageOf, statusOf } from "./api.js";
import { h, render } from "./dom.js";
import { capitalised } from "./format.js";
import { links } from "./links.js";
import { icon } from "./ui/icons.js";
import { withCode } from "./ui/markdown.js";
import { emptyState, pageHeader } from "./ui/parts.js";
import { toast } from "./ui/toast.js";

/**
 * @template Data
 * @typedef {object} Page
 * @property {string} title
 * @property {() => Promise<Data>} load
 * @property {(data: Data) => Child} view
 * @property {(data: Data) => number} [secondsFresh] How long until it is loaded again; for ever if absent.
 */

const RETRY_SECONDS = 3;

export const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** The width at which the style sheets turn to one column. */
export const isNarrow = () => matchMedia("(max-width: 760px)").matches;

let current = { number: 0, redraw() {}, async refresh() {} };
let timer = 0;

/** Draws the page again, after a change of its own state. */
export const redraw = () => current.redraw();

/** Loads the page's data now. */
export const refresh = () => current.refresh();

/**
 * @template Data
 * @param {Page<Data>} page
 */
export function show(page) {
  /** @type {{ data: Data } | undefined} */
  let loaded;
  /** @type {unknown} */
  let failure;
  let latestLoad = 0;

  const shown = {
    number: current.number + 1,

    redraw() {
      let content = /** @type {Child} */ (skeleton(page.title));
      if (loaded) content = page.view(loaded.data);
      else if (failure) content = failurePage(page.title, failure);
      const warning = loaded && failure ? staleWarning(failure) : null;
      render(main, [warning, h("div.page", { key: shown.number, "aria-busy": !loaded && !failure }, content)]);
    },

    async refresh() {
      clearTimeout(timer);
      const load = ++latestLoad;
      const [outcome] = await Promise.allSettled([page.load()]);
      if (current !== shown || load !== latestLoad) return;
      if (outcome.status === "fulfilled") [loaded, failure] = [{ data: outcome.value }, undefined];
      else failure = outcome.reason;
      if (statusOf(failure) === 404) loaded = undefined;
      const seconds = loaded && !failure ? page.secondsFresh?.(loaded.data) : RETRY_SECONDS;
      if (seconds && !document.hidden) timer = setTimeout(refresh, seconds * 1000);
      shown.redraw();
    },
  };

  current = shown;
  document.title = `${page.title} · Flowgate`;
  redraw();
  scrollTo(0, 0);
  focusHeading();
  void refresh();
}

export function focusHeading() {
  main.querySelector("h1")?.focus({ preventScroll: true });
}

/**
 * Does what a button asks, and says how it went.
 * @param {Promise<unknown>} request
 * @param {string} done
 */
export async function act(request, done) {
  await request.then(
    () => toast(done),
    (failure) => toast(capitalised(messageOf(failure)), "bad"),
  );
  await refresh();
}

/** @type {(title: string) => Child} */
const skeleton = (title) => [
  pageHeader({ title }),
  h("div.skeleton", { key: "skeleton", role: "img", "aria-label": "Loading" }, h("div"), h("div")),
];

/** @type {(failure: unknown) => Child} */
const staleWarning = (failure) =>
  h(
    "p.stale",
    { role: "alert" },
    icon("warning"),
    `${capitalised(messageOf(failure))} This page may be out of date; trying again.`,
  );

/**
 * @param {string} title
 * @param {unknown} failure
 */
function failurePage(title, failure) {
  const headline = { 403: "Not allowed", 404: "Not found" }[statusOf(failure) ?? 0] ?? "This page could not be loaded";
  const cause = withCode(capitalised(messageOf(failure)));
  const back = h("a.button", { href: links.overview }, "Go to the overview");
  return [
    pageHeader({ title }),
    h("div.card", { key: "failure", role: "alert" }, emptyState("warning", headline, cause, back)),
  ];
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("resize", redraw);
