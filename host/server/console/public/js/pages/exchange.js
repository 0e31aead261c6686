// The exchange: its map, its datasets with their subscriptions, and the record of decisions.

/** @import { Schemas } from "../api.js" */
/** @import { Page } from "../live.js" */
import { api, statusOf } from "../api.js";
import { exchangeMap } from "../diagram/exchange.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { links } from "../links.js";
import { card, chips, emptyState, facts, nothing, pageHeader, table, when } from "../ui/parts.js";
import { badge, mark } from "../ui/status.js";
import { timeOf } from "./run-list.js";
import { STATE_AFTER, subscriptionActions } from "./subscription-actions.js";

/** @typedef {(name: string) => string} TitleOf Gives a system's title. */

/** @returns {Page<Schemas["Exchange"] | null>} */
export function exchangePage() {
  return {
    title: "Exchange",
    load: () => api.exchange().catch((failure) => (statusOf(failure) === 404 ? null : Promise.reject(failure))),
    secondsFresh: () => 3,
    view: (exchange) => (exchange?.datasets.length ? view(exchange) : noExchange()),
  };
}

function noExchange() {
  const advice = [
    "List your systems and datasets in ",
    h("code", null, "exchange.xml"),
    " in the served folder. Flowgate derives the jobs that keep them in step.",
  ];
  return [
    pageHeader({ title: "Exchange" }),
    h("div.card", null, emptyState("exchange", "No datasets are exchanged", advice)),
  ];
}

/** @param {Schemas["Exchange"]} exchange */
function view(exchange) {
  const { systems, datasets, decisions } = exchange;
  /** @type {TitleOf} */
  const titleOf = (name) => systems.find((system) => system.name === name)?.title ?? name;
  const waiting = datasets
    .flatMap((dataset) => dataset.subscriptions)
    .filter(({ state }) => state === "requested").length;
  return [
    pageHeader({
      title: "Exchange",
      summary: `${plural(datasets.length, "dataset")} between ${plural(systems.length, "system")}.`,
      beside: waiting > 0 && h("span.badge.warn", null, `${plural(waiting, "request")} to decide`),
    }),
    card("Map", null, exchangeMap(exchange)),
    card(
      "Datasets",
      null,
      datasets.map((dataset) => datasetSection(dataset, titleOf)),
    ),
    card(
      "Decisions",
      null,
      decisions.length > 0
        ? decisionTable(decisions, titleOf)
        : emptyState("file", "No decisions yet", "Each request, approval and revocation is recorded here."),
    ),
  ];
}

/**
 * @param {Schemas["Dataset"]} dataset
 * @param {TitleOf} titleOf
 */
function datasetSection(dataset, titleOf) {
  const { name, subscriptions, fields } = dataset;
  return h(
    "section.dataset",
    { key: name, "aria-label": `Dataset ${name}` },
    h(
      "h3",
      { tabindex: -1, "data-part": `dataset ${name}` },
      dataset.title ?? name,
      dataset.title && dataset.title !== name && h("small", null, ` ${name}`),
    ),
    facts({
      Producer: titleOf(dataset.producer),
      "Last synced": lastSynced(dataset.freshness),
      Table: dataset.table,
      Key: chips(dataset.key),
      Fields: h(
        "span.chips",
        null,
        fields.map((field) => [h("code", { title: field.type }, field.name), " "]),
      ),
    }),
    subscriptions.length === 0
      ? h("p.muted", null, "No system subscribes to it.")
      : table(subscriptions, ({ system }) => system, [
          { name: "Subscriber", class: "lead", cell: ({ system }) => titleOf(system) },
          { name: "Subscription", cell: ({ state }) => badge(state) },
          {
            name: "Last synced",
            cell: ({ approved_fields, freshness }) => (approved_fields.length > 0 ? lastSynced(freshness) : nothing()),
          },
          { name: "Fields", class: "long stacked", cell: subscribedFields },
          {
            name: "Actions",
            class: "buttons",
            cell: (subscription) =>
              h("div.actions", null, subscriptionActions(name, subscription, titleOf(subscription.system))),
          },
        ]),
  );
}

/** @param {Schemas["Subscription"]} subscription */
function subscribedFields({ fields, approved_fields }) {
  const added = approved_fields.length > 0 ? fields.filter((field) => !approved_fields.includes(field)) : [];
  return [chips(fields), added.length > 0 && h("small", null, `Not yet approved: ${added.join(", ")}`)];
}

/** @param {Schemas["Freshness"]} freshness */
function lastSynced({ job, state, last_success_at }) {
  const time = last_success_at ? when(last_success_at) : "Never";
  return h("span.name", null, mark(state ?? "idle"), job ? h("a", { href: links.job(job) }, time) : time);
}

/**
 * @param {Schemas["Decision"][]} decisions
 * @param {TitleOf} titleOf
 */
function decisionTable(decisions, titleOf) {
  return table(decisions, (_, index) => decisions.length - index, [
    {
      name: "Subscription",
      class: "lead",
      cell: ({ dataset, system, fields }) => [`${dataset} → ${titleOf(system)}`, h("small", null, fields.join(", "))],
    },
    { name: "Decision", class: "tight", cell: ({ action }) => badge(STATE_AFTER[action]) },
    { name: "By", cell: ({ by }) => by },
    { name: "When", class: "tight", cell: ({ at }) => timeOf(at) },
    { name: "Note", class: "long", cell: ({ note }) => note || nothing() },
  ]);
}
