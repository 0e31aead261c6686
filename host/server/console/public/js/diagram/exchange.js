// The exchange map: producers, the centre's datasets, and subscribers.

/** @import { Schemas } from "../api.js" */
/** @import { View } from "../dom.js" */
import { h } from "../dom.js";
import { relative } from "../format.js";
import { isNarrow } from "../live.js";
import { icon } from "../ui/icons.js";
import { scrollToPart } from "../ui/parts.js";
import { mark, toneOf } from "../ui/status.js";
import { diagram, roomForDiagram } from "./diagram.js";

/** @param {Schemas["Exchange"]} exchange */
export function exchangeMap({ centre, systems, datasets }) {
  /** @type {Map<string, View>} */
  const views = new Map();
  /** @type {(part: "Producer" | "Subscriber", name: string) => string} */
  const addSystem = (part, name) => {
    const title = systems.find((system) => system.name === name)?.title ?? name;
    const heading = h("div.name", null, icon("server"), h("strong", { title }, title));
    views.set(`${part} ${name}`, h("div.node", null, heading, h("small", null, part)));
    return `${part} ${name}`;
  };

  const edges = datasets.flatMap((dataset) => {
    const producer = addSystem("Producer", dataset.producer);
    const id = `Dataset ${dataset.name}`;
    views.set(id, datasetView(dataset));
    const current = dataset.subscriptions.filter(({ state }) => state !== "revoked");
    return [
      { from: producer, to: id, class: lineOf(dataset.freshness) },
      ...current.map(({ system, state, freshness }) => ({
        from: id,
        to: addSystem("Subscriber", system),
        class: state === "requested" ? "dashed warn" : lineOf(freshness),
      })),
    ];
  });

  const width = Math.min(220, Math.max(108, Math.floor(roomForDiagram() / 4)));
  const legend = Object.entries({
    good: "In step",
    bad: "Failing",
    "dashed warn": "Requested",
    plain: "Not yet synced",
  });
  return [
    diagram({
      name: "Exchange map",
      nodes: [...views].map(([id, view]) => ({ id, view })),
      edges,
      nodeSize: { width, height: 56 },
      gap: Math.min(90, Math.max(17, (roomForDiagram() - 3 * width) / 4)),
      frame: {
        ids: datasets.map(({ name }) => `Dataset ${name}`),
        label: h("div.name", null, icon("database"), h("strong", { title: centre }, centre)),
      },
    }),
    h(
      "p.legend",
      null,
      legend.map(([look, meaning]) => h("span", { class: look }, meaning)),
    ),
  ];
}

/** @param {Schemas["Dataset"]} dataset */
function datasetView({ name, title, freshness }) {
  const state = freshness.state ?? "idle";
  return h(
    "button.node",
    { type: "button", class: toneOf(state), onclick: () => scrollToPart(`dataset ${name}`) },
    h("span.name", null, mark(state), h("strong", { title: title ?? name }, title ?? name)),
    h(
      "small",
      null,
      freshness.last_success_at ? [!isNarrow() && "Synced ", relative(freshness.last_success_at)] : "Never synced",
    ),
  );
}

/** @param {Schemas["Freshness"]} freshness */
function lineOf({ state, last_success_at }) {
  if (toneOf(state ?? "") === "bad") return "bad";
  return last_success_at ? "good" : "";
}
